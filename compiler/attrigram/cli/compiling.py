"""`attrigram compile` and `attrigram check`."""

from typing import Annotated

import typer

from attrigram import outputs
from attrigram.cli.common import Decide, Grammars, Output, compile_files, warn, writing
from attrigram.files import UserError, read_source


def compile_command(
    grammars: Grammars,
    output: Output = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and fail if the output is stale.")] = False,
    decide: Decide = None,
) -> None:
    """Write one standalone Python module for some grammars."""
    if not check:
        with writing(output, outputs.MODULE, grammars) as file:
            file.buffer.write(compile_files(grammars, decide).text.encode())
        return
    if output is None:
        raise typer.BadParameter("it needs -o, the module to compare", param_hint="--check")
    text = compile_files(grammars, decide).text
    if not output.exists() or read_source(output).text != text:
        state = "stale" if output.exists() else "missing"
        raise UserError(f"{output} is {state}: run the same command without --check")


def check_command(grammars: Grammars, decide: Decide = None) -> None:
    """Report a grammar's faults, and its engine. It says why that engine was chosen, and what it costs."""
    from attrigram.automata.advice import advise, describe

    outputs.check_redirect(grammars)
    compilation = compile_files(grammars, decide)
    warn(advise(compilation.plans, compilation.model.decide))
    print("\n\n".join(map(describe, compilation.plans)))
