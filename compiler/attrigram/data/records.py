"""Reads data files as numbered lines of JSON. The module that gets them decides what a valid record is."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, repeat, tee
from pathlib import Path
from typing import Any

from attrigram.data.assembly import Fault, Row
from attrigram.data.delimited import Delimited, text_records
from attrigram.data.fields import Reader, fields_of
from attrigram.data.images import holds_images, image_lines, with_full_paths
from attrigram.data.layouts import Layout
from attrigram.data.parquet import Parquet, parts_of
from attrigram.files import UserError

STANDARD_INPUT = Path("-")
BLANK = b" \t\r\n\xef\xbb\xbf"
_ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "a workbook cannot be read: save the sheet as CSV"),
    **dict.fromkeys((".gz", ".bz2", ".xz", ".zip", ".zst"), "a compressed file cannot be read: unpack it first"),
}


class FaultyLine(bytes):
    """Stands for a record of a table that cannot be put together. It has the id and label, but no pattern."""

    message: str


def check_paths(paths: Sequence[Path]) -> None:
    """All are opened once first, so that a wrong name costs no work."""
    for path in paths:
        if path.suffix.lower() in _ADVICE:
            raise UserError(f"{path}: {_ADVICE[path.suffix.lower()]}")
        if path != STANDARD_INPUT and (path.is_file() or not path.exists()):
            path.open("rb").close()


def layout_of(path: Path, reader: Reader) -> Layout | None:
    """None for a file that is no table."""
    if parts := parts_of(path):
        return Layout(Parquet(path, parts), fields_of(reader))
    if path.suffix.lower() in (".csv", ".tsv") and not path.is_dir():
        return Layout(Delimited(path, fields := fields_of(reader)), fields)
    return None


def data_files(paths: Sequence[Path], reader: Reader = None) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's name and lines. Give the module or grammar as `reader`, or a table's columns have to be guessed."""
    check_paths(paths)
    for path in paths:
        if path == STANDARD_INPUT:
            yield "<stdin>", _lines(sys.stdin.buffer)
        elif layout := layout_of(path, reader):
            yield from _as_files(layout.records())
        elif holds_images(path):
            yield str(path), image_lines(path)
        elif path.suffix.lower() == ".txt":
            yield from _as_files(text_records(path))
        else:
            with path.open("rb") as file:
                yield str(path), with_full_paths(_lines(file, path), path)


def _as_files(records: Iterable[Row]) -> Iterator[tuple[str, Iterable[bytes]]]:
    return ((name, _as_lines(rows)) for name, rows in groupby(records, lambda row: row[0]))


def _as_lines(records: Iterable[Row]) -> Iterator[bytes]:
    """Blank lines keep each record on the line where it begins in its file."""
    done = 0
    for name, number, record in records:
        yield from repeat(b"", number - done - 1)
        done = number
        if isinstance(record, Fault):
            line = FaultyLine(json.dumps(record.known, default=_jsonable).encode())
            line.message = record.message
            yield line
        else:
            yield json.dumps(beside(record, name), default=_jsonable).encode()


def _jsonable(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def beside(record: Any, file: str) -> Any:
    """An image's path is relative to the file that names it."""
    if isinstance(record, dict) and isinstance(record.get("image"), str):
        return record | {"image": os.path.join(os.path.dirname(os.path.abspath(file)), record["image"])}
    return record


def numbered_records(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[tuple[str, str, Any]]:
    """Each record's place and id, and the record; or, for a line that is no record, a ValueError."""
    count = 0
    for name, lines in files:
        for number, line in enumerate(lines, 1):
            if line.strip(BLANK):
                record, count = _parsed(line), count + 1
                id_ = record.get("id") if isinstance(record, dict) else None
                yield f"{name}:{number}", str(count if id_ is None else id_), record


def _parsed(line: bytes) -> Any:
    if isinstance(line, FaultyLine):
        return ValueError(line.message)
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        return ValueError(f"this is not JSON: {getattr(error, 'msg', error)}")
    return record if isinstance(record, dict) else ValueError(f"a record is a dict, not {type(record).__name__}")


def module_results(module: Any, name: str, lines: Iterable[bytes], done: int = 0, chunk: int = 1) -> Iterator[Any]:
    """A result for each line that is not blank, after `done` earlier records."""
    ours, theirs = tee(lines)
    filled = ((number, line) for number, line in enumerate(ours, 1) if line.strip(BLANK))
    for result, (number, line) in zip(module._results(name, theirs, done, chunk), filled):
        if isinstance(line, FaultyLine):
            result._extra = f"{name}:{number}: {line.message}"
        yield result


def read_records(files: Iterable[tuple[str, Iterable[bytes]]]) -> tuple[list[str], list[Any]]:
    """Where each record is, and the records. A line that is not JSON gives a ValueError in its place."""
    found = list(numbered_records(files))
    return [place for place, _, _ in found], [record for _, _, record in found]


def _lines(file: Iterable[bytes], path: Path = STANDARD_INPUT) -> Iterable[bytes]:
    """A file that is one JSON document, a list of records or a record over several lines, is read whole."""
    lines = iter(file)
    first = next(lines, b"")
    opening = first.strip(BLANK)
    if not opening.startswith(b"[") and opening != b"{":
        return chain([first], lines)
    everything = [first, *lines]
    try:
        document = json.loads(b"".join(everything))
    except (ValueError, RecursionError) as error:
        if path.suffix.lower() == ".json" and isinstance(error, json.JSONDecodeError) and error.msg != "Extra data":
            raise UserError(f"{path}:{error.lineno}:{error.colno}: this is not JSON: {error.msg}") from None
        return everything
    return [json.dumps(record).encode() for record in (document if isinstance(document, list) else [document])]
