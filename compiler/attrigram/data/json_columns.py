"""Lines of JSON as an Arrow table of list columns. A line of another shape is *odd*, and left to be read by itself."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from attrigram.data.fields import Fields, Kind
from attrigram.data.records import record_of
from attrigram.memory import without_collection
from attrigram_templates.runtime.core.spellings import RecordKeys

Piece = tuple[int, list[bytes] | bytes]
"""A count of lines, and the lines. They may be joined if each begins with `{` and ends with `}`."""
_Shape = tuple[Kind, int]
"""A kind, or `text`, `symbols` or `raw`; and 1 for a list of such, or else 0."""
_PLAIN_KEY = re.compile(r'[^"\\\x00-\x1f\ud800-\udfff]+')
"""One that msgspec can take as a member's name."""
_MOST_IGNORED = 200


def _shapes(fields: Fields) -> dict[str, _Shape]:
    shapes: dict[str, _Shape] = {}
    for name, kind in fields.tokens.items():
        shapes |= {f"{name}{i + 1}": ("number", 1) for i in range(kind if isinstance(kind, int) else 0)}
    shapes |= {name: (kind, 1) for name, kind in fields.tokens.items()}
    shapes |= {name: (kind, 0) for name, kind in fields.givens.items()}
    shapes |= dict.fromkeys(["token_points", *fields.raw] if fields.raw else [], ("raw", 0))
    return shapes | {"id": ("text", 0), "label": ("text", 0), "symbols": ("symbols", 0)}


def _types(kind: Kind, depth: int) -> tuple[Any, Any]:
    """For msgspec and for Arrow, which is left to choose between text and integers."""
    python: Any
    if depth or isinstance(kind, int):
        python, arrow = _types(kind if depth else "number", 0)
        return list[python] | None, arrow and pa.list_(arrow)
    if kind == "raw":
        return msgspec.Raw, None
    if kind == "time":
        return str | float | None, None
    python = float if kind == "number" else str | list[str | int | None] if kind == "symbols" else str | int
    return python | None, pa.float64() if kind == "number" else pa.string() if kind == "text" else None


@lru_cache(64)
def _decoder(shapes: tuple[tuple[str, _Shape], ...]) -> Any:
    members = [(f"f{i}", _types(*shape)[0], msgspec.field(default=None, name=n)) for i, (n, shape) in enumerate(shapes)]
    return msgspec.json.Decoder(msgspec.defstruct("Record", members, gc=False, forbid_unknown_fields=True))


class _Reader:
    """Decodes lines with the keys that it has met. Any other key may be a field in a new spelling, and is looked at."""

    def __init__(self, shapes: dict[str, _Shape]) -> None:
        self.shapes, self.keys = shapes, RecordKeys(shapes)
        self.spellings = {name: name for name in shapes}
        self.ignored: dict[str, None] = {}
        self.decoder = _decoder(tuple(shapes.items()))

    def careful(self, line: bytes) -> object:
        """Raises ValueError or MsgspecError for an odd line. `json` also takes NaN, and a byte-order mark."""
        record = record_of(line)
        if not isinstance(record, dict):
            raise ValueError
        known = self.keys.respelled(record)
        self._learn(record)
        values = {key: known[name] for name, key in self.spellings.items() if known.get(name) is not None}
        return msgspec.convert(values, self.decoder.type)

    def _learn(self, keys: Iterable[str]) -> None:
        for key in filter(_PLAIN_KEY.fullmatch, keys):
            name = key if key in self.shapes else self.keys.name_of(key)
            if name:
                self.spellings[name] = key
            elif len(self.ignored) < _MOST_IGNORED:
                self.ignored[key] = None
        members = [(self.spellings[name], shape) for name, shape in self.shapes.items()]
        self.decoder = _decoder((*members, *((key, ("raw", 0)) for key in self.ignored)))


@without_collection()
def json_columns(pieces: Iterable[Piece], fields: Fields) -> tuple[Any, Any] | None:
    """The table, and which rows are odd. None for raw inputs, or where a column mixes text and integers.

    A piece should be small enough that its Python objects stay in the cache.
    """
    shapes, tables, odds = _shapes(fields), [], []
    reader = _Reader(shapes)
    for size, lines in pieces:
        odds.append(np.zeros(size, bool))
        tables.append(_table(_records(lines, reader, odds[-1]), shapes, odds[-1]))
        if tables[-1] is None:
            return None
    with suppress(pa.ArrowException):
        return pa.concat_tables(tables, promote_options="default"), np.concatenate(odds)
    return None


def _table(records: list[Any], shapes: dict[str, _Shape], odd: Any) -> Any:
    columns = {}
    for i, (name, (kind, depth)) in enumerate(shapes.items()):
        values = list(map(attrgetter(f"f{i}"), records))
        if values[0] is None and values.count(None) == len(values):
            continue
        if kind == "raw":
            return None
        if kind == "symbols" and len(set(map(type, values)) & {str, list}) > 1:
            rarer = str if list(map(type, values)).count(str) < len(values) / 2 else list
            odd |= [type(value) is rarer for value in values]
            values = [None if type(value) is rarer else value for value in values]
        columns[name] = _array(values, _types(kind, depth)[1])
        if columns[name] is None and kind == "text":
            columns[name] = _array([value if value is None else str(value) for value in values], pa.string())
        if columns[name] is None:
            return None
    return pa.table(columns) if columns else None


def _array(values: list[Any], type_: Any) -> Any:
    with suppress(pa.ArrowException, OverflowError, ValueError):
        return pa.array(values, type_)
    return None


def _records(lines: list[bytes] | bytes, reader: _Reader, odd: Any) -> list[Any]:
    if isinstance(lines, bytes):
        with suppress(msgspec.MsgspecError, RecursionError, ValueError):
            if (lines.isascii() or lines.decode()) and len(found := reader.decoder.decode_lines(lines)) == len(odd):
                return list(found)
        lines = io.BytesIO(lines).readlines()
    records, rest = list[Any](), iter(lines)
    if not b"".join(lines).isascii():  # msgspec would pass over what is no UTF-8 in a key that it does not need
        rest = (line if line.decode(errors="replace").encode() == line else b"" for line in lines)
    while len(records) < len(lines):
        try:
            records.extend(map(reader.decoder.decode, rest))  # which keeps those before a fault
        except (msgspec.MsgspecError, RecursionError, ValueError):
            try:
                records.append(reader.careful(lines[len(records)]))
            except (msgspec.MsgspecError, ValueError):
                odd[len(records)] = True
                records.append(reader.decoder.type())
    return records
