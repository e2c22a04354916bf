"""Reading text, and replacing files so that a failure leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from attrigram.diagnostics import Diagnostic, GrammarError, Source, Span

MAX_GRAMMAR_BYTES = 64 * 2**20
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".webp")
_DATA_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet", *IMAGE_SUFFIXES)


class UserError(Exception):
    """A fault in what the user asked for, with a message that says it all."""


def source_of(text: str, name: str) -> Source:
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def read_source(path: Path, name: str = "", encoding: str = "utf-8", fix: str = "save the file as UTF-8") -> Source:
    with path.open("rb") as file:
        data = file.read(MAX_GRAMMAR_BYTES + 1)
    if len(data) > MAX_GRAMMAR_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_GRAMMAR_BYTES // 2**20} MiB for a grammar")
    try:
        return source_of(data.decode(encoding), name or path.name)
    except UnicodeDecodeError as error:
        source = source_of(data.decode(encoding, "replace"), name or path.name)
        start = source.text.find("\ufffd")
        span = Span(source, start, start + 1)
        raise GrammarError([Diagnostic("error", "encoding", f"this is not {error.encoding} text", span, fix)]) from None


def refuse_data(path: Path) -> None:
    if path.suffix.lower() in _DATA_SUFFIXES or path.is_dir():
        raise UserError(f"{path} is data, not a grammar: name the grammar (.asg) first, and then the data")


def check_grammar_output(path: Path | None) -> None:
    """A grammar under such a name could not be opened again, and might replace a module or the data."""
    if path and path.suffix.lower() in (".py", *_DATA_SUFFIXES):
        raise UserError(f"the output is a grammar, so call it {path.with_suffix('.asg')}: `compile` makes its module")


def read_sources(paths: Sequence[Path]) -> list[Source]:
    """Diagnostics give a file's name without its folder, unless that leaves a doubt."""
    for path in paths:
        refuse_data(path)
        if path.suffix == ".py":
            raise UserError(f"{path} is a module, not a grammar: name its .asg file, or put -o before an output")
    names = [path.name for path in paths]
    return [read_source(path, str(path) if names.count(path.name) > 1 else "") for path in paths]


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        error.filename = str(path) if error.filename == str(draft) else error.filename
        raise
    finally:
        draft.unlink(missing_ok=True)
