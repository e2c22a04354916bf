"""`attrigram infer`."""

import sys
from typing import Annotated

import typer

from attrigram.cli.common import DataFiles, Output, writing
from attrigram.cli.fitting import ProgressBar
from attrigram.data.records import STANDARD_INPUT, data_files, read_records
from attrigram.inference.methods import MAX_LEVELS, Options, method_named


def infer_command(
    data: DataFiles = None,
    output: Output = None,
    method: Annotated[
        str | None, typer.Option(help="Required. chunks finds words in sequences of symbols, and states an automaton.")
    ] = None,
    levels: Annotated[int, typer.Option(min=1, max=MAX_LEVELS, help="1 for words, 2 for phrases too, and so on.")] = 1,
) -> None:
    """Write a fitted grammar from examples alone."""
    try:
        infer = method_named(method)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--method") from None
    paths = data or [STANDARD_INPUT]
    with writing(output, paths) as file:
        places, records = read_records(data_files(paths))
        with ProgressBar() as progress:
            inferred = infer(records, Options(levels), progress)
        file.write(inferred.text)
    print(inferred.summary(lambda number: places[number - 1]), file=sys.stderr)
    if inferred.skipped:
        raise typer.Exit(1)
