# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`python MODULE DATA.jsonl`: a line of JSON for each record."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..flags import HAS_FRONT_ENDS, HAS_IMAGES
from ..front.pipeline import beside_data_file
from .results import FAILURES, AttributesT, Result
from .spellings import record_id

if TYPE_CHECKING:
    from .model import Model


def _answer_line(model: Model[AttributesT], line: bytes, path: str, number: int) -> Result[AttributesT]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        record = None
        result = model.refused("invalid", f"this is not JSON: {getattr(error, 'msg', error)}")
    else:
        if HAS_FRONT_ENDS:
            record = beside_data_file(record, path)
        result = model.answer(record)
    result.id = record_id(model.keys.get(record, "id"), number)
    return result


def results_of_lines(
    model: Model[AttributesT], path: str, lines: Iterable[bytes], done: int = 0
) -> Iterator[Result[AttributesT]]:
    """One result for each line of JSON that is not blank, after `done` earlier records."""
    for line_number, line in enumerate(lines, 1):
        if line.strip(b" \t\r\n\xef\xbb\xbf"):
            done += 1
            result = _answer_line(model, line, path, done)
            if result.status in FAILURES:
                result.failure = f"{path}:{line_number}: {result.failure}"
            yield result


def _lines_of(file: Iterable[bytes], path: str) -> Iterator[bytes]:
    """A carriage return ends a line too."""
    for number, text in enumerate(file):
        if number == 0 and b"\0" in text:
            raise SystemExit(f"error: {path}: this is not UTF-8 text: save the file as JSON Lines in UTF-8")
        yield from text.splitlines()


def main(model: Model[AttributesT]) -> int:
    """The exit status is 1 if some record could not be scored."""
    program, *paths = sys.argv
    if {"-h", "--help"}.intersection(paths):
        print(f"usage: python {program} [DATA.jsonl ...]\nPrints a line of JSON for each record, of stdin by default.")
        return 0
    if HAS_IMAGES and any(grammar.traces_images for grammar in model.grammars):
        from ..front.images import lacking_libraries

        if lacking := lacking_libraries():
            raise SystemExit(f"error: {lacking}")
    done = 0
    has_failed = False
    try:
        for path in paths or ["-"]:
            with open(sys.stdin.fileno() if path == "-" else path, "rb") as file:
                for result in results_of_lines(model, path, _lines_of(file, path), done):
                    print(json.dumps(result.to_dict()))
                    done += 1
                    has_failed |= result.status in FAILURES
    except OSError as error:
        raise SystemExit(None if isinstance(error, BrokenPipeError) else f"error: {error}") from None
    return int(has_failed)
