"""Puts one pattern's rows of a table together as a record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from attrigram.data.cells import Cells, Unclear
from attrigram.data.fields import Fields, Kind
from attrigram.data.headers import Header

Row = tuple[str, int, Any]
"""A file's name, a line or row of it from 1, and what stands there."""


@dataclass
class Fault:
    """A record that cannot be put together."""

    message: str
    known: dict[str, Any]
    """Its `id` and `label`."""


@dataclass
class Assembler:
    fields: Fields
    header: Header
    cells: Cells
    has_tokens: bool
    """Whether a row is a token, and not a whole pattern."""
    drawing: str | None
    """What the columns `x` and `y` make: `strokes` or `points`."""

    @cached_property
    def places(self) -> dict[str, int]:
        return self.header.places

    def id_of(self, row: Row) -> Any:
        return self.cells.text(row[2][self.places["id"]])

    def record(self, rows: list[Row]) -> dict[str, Any] | Fault:
        record, columns, name = dict[str, Any](), list(zip(*(row[2] for row in rows))), ""
        try:
            for name in filter(self.places.__contains__, ("id", "label")):
                record[name] = _only(map(self.cells.text, dict.fromkeys(map(_hashable, columns[self.places[name]]))))
            name = ""
            if long := next((row for row in rows if len(row[2]) > self.header.width), None):
                sizes = f"{len(long[2])} cells, but the header has {self.header.width}"
                raise Unclear(f"line {long[1]} has {sizes}: quote a cell that holds the separator")
            if self.has_tokens and record.get("id", "") is None:
                raise Unclear("`id` is empty, but each row must say which pattern it belongs to")
            for name, kind in self.fields.givens.items():
                record |= {name: _only(self._values(columns, name, kind))} if name in self.header else {}
            for name, kind in self.fields.tokens.items():
                record |= {name: self._per_token(columns, name, kind)} if name in self.header else {}
            for name in filter(self.header.__contains__, ("token_points", *self.fields.raw)):
                record[name] = self._raw(columns, name)
            for name in filter(self.header.__contains__, self.fields.annotations):
                record[name] = self._annotation(columns[self.places[name]], name)
            if self.drawing:
                record[name := self.drawing] = self._points(columns)
        except Unclear as error:
            known = {key: record.get(key) for key in ("id", "label")}
            return Fault(f"`{name}`: {error}" if name else str(error), known)
        return self._with_symbols(record, columns)

    def _values(self, columns: list[Any], name: str, kind: Kind) -> list[Any]:
        """One value for each row."""
        if name in self.header.parts:
            parts = zip(*(self.cells.numbers(columns[place]) for place in self.header.parts[name]))
            return [list(each) if each.count(None) < len(each) else None for each in parts]
        if kind == "time":
            return list(map(self.cells.time, columns[self.places[name]]))
        if kind == "number":
            return self.cells.numbers(columns[self.places[name]])
        return list(map(self.cells.identifier if kind == "id" else self.cells.listed, columns[self.places[name]]))

    def _per_token(self, columns: list[Any], name: str, kind: Kind) -> Any:
        if self.has_tokens:
            return self._values(columns, name, kind)
        places = self.header.parts.get(name) or [self.places[name]]
        cells = [columns[place][0] for place in places]
        lists = [self.cells.times(cell) if kind == "time" else self.cells.listed(cell, kind == "id") for cell in cells]
        lists = [each if each is None or isinstance(each, list | str) else [each] for each in lists]
        if name in self.places or not any(lists):
            return lists[0]
        if not all(isinstance(each, list) and len(each) == len(lists[0]) for each in lists):
            raise Unclear(f"`{name}1` to `{name}{len(lists)}` must be lists of one length")
        return list(map(list, zip(*lists)))

    def _annotation(self, cells: Sequence[object], name: str) -> object:
        """A pattern whose cells are all empty is bare."""
        if name != "tags":
            return _only(map(self.cells.text, cells))
        if not self.has_tokens:
            return self.cells.symbols(cells[0])
        tags = list(map(self.cells.text, cells))
        return tags if tags.count(None) < len(tags) else None

    def _raw(self, columns: list[Any], name: str) -> Any:
        if name == "signal" and self.fields.channels > 1:
            return self._per_token(columns, name, self.fields.channels)
        if name in ("image", "text"):
            return self.cells.text(columns[self.places[name]][0])
        if name in self.places:
            return self._per_token(columns, name, "number")
        signal = self.cells.numbers([columns[place][0] for place in self.header.parts[name]])
        while signal and signal[-1] is None:  # a short signal leaves its last cells empty
            signal.pop()
        return signal

    def _points(self, columns: list[Any]) -> list[Any]:
        names = [name for name in ("xy" if self.drawing == "strokes" else "xyz") if name in self.places]
        axes = [self._per_token(columns, name, "number") or [] for name in names]
        strokes = self._per_token(columns, "stroke", "id") if "stroke" in self.places else None
        if len(set(map(len, [*axes, strokes or axes[0]]))) > 1:
            raise Unclear("its columns must be lists of one length")
        points = list(map(list, zip(*axes)))
        if self.drawing == "points":
            return points
        runs = groupby(zip(strokes or [None] * len(points), points), lambda each: each[0])
        return [[point for _, point in run] for _, run in runs]

    def _with_symbols(self, record: dict[str, Any], columns: list[Any]) -> dict[str, Any]:
        has_values = any(not _is_empty(record.get(name)) for name in (*self.fields.tokens, *self.fields.raw))
        if "symbols" in self.places:
            symbols = self.cells.symbols(columns[self.places["symbols"]][0])
            record["symbols"] = None if symbols == "" and has_values else symbols
        elif "symbol" in self.places:
            record["symbols"] = list(map(self.cells.text, columns[self.places["symbol"]]))
            if record["symbols"] == [None] and not has_values:  # the only way to write the empty pattern
                record |= {name: [] for name in ("symbols", *self.fields.tokens)}
        return record


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list) and value in ([], [None]))


def _hashable(cell: Any) -> Any:
    return str(cell) if isinstance(cell, list | dict) else cell


def _only(values: Iterable[Any]) -> Any:
    """A value of the whole pattern stands in all of its rows, or in some."""
    found: Sequence[Any] = [value for value in values if value is not None and value == value]
    if other := [value for value in found if value != found[0]]:
        raise Unclear(f"one pattern has both {found[0]!r:.40} and {other[0]!r:.40}")
    return found[0] if found else None
