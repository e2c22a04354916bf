"""`attrigram import`."""

from pathlib import Path
from typing import Annotated

import typer

from attrigram import outputs
from attrigram.cli.common import Output, writing
from attrigram.diagnostics import Diagnostic, GrammarError, Span
from attrigram.files import read_source


def import_command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A grammar in NLTK's CFG or PCFG text format.")],
    output: Output = None,
    encoding: Annotated[str, typer.Option(help="The file's text encoding, such as latin-1.")] = "utf-8",
) -> None:
    """Convert an NLTK grammar to an attrigram grammar."""
    from attrigram.importing.nltk import convert
    from attrigram.importing.nltk_reader import NltkError

    try:
        source = read_source(file, encoding=encoding, fix="name the file's encoding, as in `--encoding latin-1`")
    except LookupError:
        raise typer.BadParameter(f"there is no text encoding {encoding!r}", param_hint="--encoding") from None
    try:
        text = convert(source.text, file.stem, source.name)
    except NltkError as error:
        found = [
            Diagnostic("error", "nltk", text, Span.at(source, row, column), fix)
            for row, column, text, fix in error.problems
        ]
        raise GrammarError(found) from None
    with writing(output, outputs.GRAMMAR, [file]) as stream:
        stream.write(text)
