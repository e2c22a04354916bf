"""Reads data files as numbered lines of JSON. The module that gets them decides what a valid record is."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

from attrigram.data.assembly import Assembler, Fault, Row
from attrigram.data.delimited import Delimited, has_header, text_records
from attrigram.data.fields import RAW_KEYS, Reader, fields_of
from attrigram.data.images import beside, holds_images, image_lines, with_full_paths
from attrigram.data.json_lines import BLANK as BLANK
from attrigram.data.json_lines import first_record, json_lines
from attrigram.data.layouts import Layout
from attrigram.data.parquet import Parquet, Part, bytes_as_text, parts_of
from attrigram.data.spellings import id_of, text_at
from attrigram.files import UserError

STANDARD_INPUT = Path("-")
_ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "a workbook cannot be read: save the sheet as CSV"),
    **dict.fromkeys((".gz", ".bz2", ".xz", ".zip", ".zst"), "a compressed file cannot be read: unpack it first"),
    ".asg": "a grammar is not data: see --help for the order of the arguments",
    ".py": "a module is not data: see --help for the order of the arguments",
}


class FaultyLine(bytes):
    """Stands for a record of a table that cannot be put together. It has the id and label, but no pattern."""

    message: str


@dataclass
class ParquetLines:
    """The lines of a Parquet file that holds whole patterns. Who can take its columns need not make them."""

    part: Part
    titles: list[str]
    assembler: Assembler

    def __iter__(self) -> Iterator[bytes]:
        rows = self.part.rows(self.titles)
        patterns = groupby(rows, self.assembler.id_of if self.assembler.has_tokens else itemgetter(1))
        listed = (list(rows) for _, rows in patterns)
        return _as_lines((*rows[0][:2], self.assembler.record(rows)) for rows in listed)


def check_paths(paths: Sequence[Path]) -> None:
    """All are opened once first, so that a wrong name costs no work."""
    for path in paths:
        if path.suffix.lower() in _ADVICE:
            raise UserError(f"{path}: {_ADVICE[path.suffix.lower()]}")
        if path != STANDARD_INPUT and (path.is_file() or not path.exists()):
            path.open("rb").close()


def layout_of(path: Path, reader: Reader) -> Layout | None:
    """None for a file that is no table."""
    suffix = path.suffix.lower()
    if parts := parts_of(path):
        fields = fields_of(reader)
        return Layout(Parquet(path, parts, fields), fields)
    if suffix in (".csv", ".tsv", ".txt") and not path.is_dir():
        fields = fields_of(reader)
        if suffix != ".txt" or (path.is_file() and not _holds_records(path) and has_header(path, fields)):
            return Layout(Delimited(path, fields), fields)
    return None


def data_files(paths: Sequence[Path], reader: Reader = None) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's name and lines. Give the module or grammar as `reader`, or a table's columns have to be guessed."""
    check_paths(paths)
    for path in paths:
        if path == STANDARD_INPUT:
            yield "<stdin>", json_lines(sys.stdin.buffer, "<stdin>")
        elif layout := layout_of(path, reader):
            yield from _table_files(layout)
        elif holds_images(path):
            yield str(path), image_lines(path)
        elif path.suffix.lower() == ".txt" and not _holds_records(path):
            yield from _as_files(text_records(path))
        else:
            with path.open("rb", buffering=2**16) as file:
                has_images = reader is None or isinstance(reader, Sequence) or "image" in fields_of(reader).raw
                lines = json_lines(file, str(path))
                yield str(path), with_full_paths(lines, path) if has_images else lines


def _holds_records(path: Path) -> bool:
    """Whether a text file is JSON Lines. Another line of JSON could be a pattern, for a grammar of JSON."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        first = first_record(next(filter(bytes.strip, file), b""))
    return first is not None and not first.keys().isdisjoint(("id", "label", "symbols", *RAW_KEYS))


def _table_files(layout: Layout) -> Iterator[tuple[str, Iterable[bytes]]]:
    table, ids = layout.table, layout.places.get("id")
    if isinstance(table, Parquet) and (not layout.has_tokens or (ids is not None and table.keeps_together(ids))):
        return ((part.name, ParquetLines(part, table.titles, layout.assembler)) for part in table.parts)
    return _as_files(layout.records())


def _as_files(records: Iterable[Row]) -> Iterator[tuple[str, Iterable[bytes]]]:
    return ((name, _as_lines(rows)) for name, rows in groupby(records, lambda row: row[0]))


def _as_lines(records: Iterable[Row]) -> Iterator[bytes]:
    """Blank lines keep each record on the line where it begins in its file."""
    done = 0
    for name, number, record in records:
        yield from repeat(b"", number - done - 1)
        yield line_of(record, name)
        done = number


def line_of(record: dict[str, Any] | Fault, file: str) -> bytes:
    if not isinstance(record, Fault):
        return json.dumps(beside(record, file), default=_jsonable).encode()
    line = FaultyLine(json.dumps(record.known, default=_jsonable).encode())
    line.message = record.message
    return line


def _jsonable(value: object) -> str:
    return bytes_as_text(value) if isinstance(value, bytes) else str(value)


def numbered_records(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[tuple[str, str, Any]]:
    """Each record's place and id, and the record; or, for a line that is no record, a ValueError."""
    count = 0
    for name, lines in files:
        for number, line in enumerate(lines, 1):
            if line.strip(BLANK):
                record, count = parsed(line), count + 1
                yield (
                    f"{name}:{number}",
                    id_of(record if isinstance(record, dict) else parsed(bytes(line)), count),
                    record,
                )


def record_of(line: bytes) -> Any:
    """What the line holds, or a ValueError."""
    if isinstance(line, FaultyLine):
        return ValueError(line.message)
    try:
        return json.loads(line)
    except UnicodeDecodeError:
        return ValueError("this is not UTF-8 text: save the file as UTF-8")
    except (ValueError, RecursionError) as error:
        return ValueError(f"this is not JSON: {getattr(error, 'msg', error)}")


def parsed(line: bytes) -> Any:
    """A dict, or a ValueError."""
    if isinstance(record := record_of(line), dict | ValueError):
        return record
    return ValueError(f"a record is a dict, not {type(record).__name__}")


def field_of(line: bytes, key: str) -> str | None:
    """A record's `label` or `id`, even if the rest of it is faulty."""
    return text_at(parsed(bytes(line)), key)


def read_records(files: Iterable[tuple[str, Iterable[bytes]]]) -> tuple[list[str], list[Any]]:
    """Where each record is, and the records. A line that is not JSON gives a ValueError in its place."""
    found = list(numbered_records(files))
    return [place for place, _, _ in found], [record for _, _, record in found]
