"""Reads data files as numbered lines of JSON. The module that gets them decides what a valid record is."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from attrigram.data.images import holds_images, image_lines, with_full_paths
from attrigram.files import UserError

STANDARD_INPUT = Path("-")
_OTHER_FORMATS = (".csv", ".tsv", ".parquet", ".xlsx")


def data_files(paths: Sequence[Path]) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's name and lines. All are opened once first, so that a wrong name costs no work."""
    for path in paths:
        if path.suffix.lower() in _OTHER_FORMATS:
            raise UserError(f"{path}: only JSON Lines can be read, with one record on each line")
        if path != STANDARD_INPUT and (path.is_file() or not path.exists()):
            path.open("rb").close()
    for path in paths:
        if path == STANDARD_INPUT:
            yield "<stdin>", _lines(sys.stdin.buffer)
        elif holds_images(path):
            yield str(path), image_lines(path)
        else:
            with path.open("rb") as file:
                yield str(path), with_full_paths(_lines(file), path)


def numbered_records(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[tuple[str, str, Any]]:
    """Each record's place and id, and the record; or, for a line that is no record, a ValueError."""
    count = 0
    for name, lines in files:
        for number, line in enumerate(lines, 1):
            if line.strip(b" \t\r\n\xef\xbb\xbf"):
                record, count = _parsed(line), count + 1
                id_ = record.get("id") if isinstance(record, dict) else None
                yield f"{name}:{number}", str(count if id_ is None else id_), record


def _parsed(line: bytes) -> Any:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        return ValueError(f"this is not JSON: {getattr(error, 'msg', error)}")
    return record if isinstance(record, dict) else ValueError(f"a record is a dict, not {type(record).__name__}")


def read_records(files: Iterable[tuple[str, Iterable[bytes]]]) -> tuple[list[str], list[Any]]:
    """Where each record is, and the records. A line that is not JSON gives a ValueError in its place."""
    found = list(numbered_records(files))
    return [place for place, _, _ in found], [record for _, _, record in found]


def _lines(file: Iterable[bytes]) -> Iterable[bytes]:
    """A file that is one JSON document, a list of records or a record over several lines, is read whole."""
    lines = iter(file)
    first = next(lines, b"")
    opening = first.strip(b" \t\r\n\xef\xbb\xbf")
    if not opening.startswith(b"[") and opening != b"{":
        return chain([first], lines)
    everything = [first, *lines]
    try:
        document = json.loads(b"".join(everything))
    except (ValueError, RecursionError):
        return everything
    return [json.dumps(record).encode() for record in (document if isinstance(document, list) else [document])]
