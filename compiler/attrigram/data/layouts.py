"""Finds whether a table has a pattern or a token in each row, and which rows make each record."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from typing import Any, Protocol

from attrigram.data.assembly import Assembler, Row
from attrigram.data.cells import Cells, TypedCells, Unclear, decimal_mark, is_list
from attrigram.data.fields import Fields, Kind
from attrigram.data.headers import no_pattern_columns, read_header
from attrigram.diagnostics import listing
from attrigram.files import UserError

_CODE = re.compile(r"0[0-9]+")
_SAMPLE, _TYPED_SAMPLE = 2000, 50
_CLOCKS = ("t", "time", "index", "position", "sample", "token")
"""Columns that do not tell one pattern from another."""


class Table(Protocol):
    name: str
    titles: list[str]
    delimiter: str
    """Empty where cells have types of their own."""

    def rows(self) -> Iterator[Row]:
        """The cells of each row that is not empty. It can be called again."""


class Layout:
    def __init__(self, table: Table, fields: Fields) -> None:
        self.table, self.fields, self.header = table, fields, read_header(table.name, table.titles, fields)
        size = _TYPED_SAMPLE if fields.is_known and not table.delimiter else _SAMPLE
        self.places, self.sample = self.header.places, [row for _, _, row in islice(table.rows(), size)]
        self.sample = [row for row in self.sample if len(row) == len(table.titles)]
        if (
            "value" in self.places
            and "signal" in fields.raw
            and not any(n in self.header for n in ("signal", "symbol"))
        ):
            self.places |= {"signal": self.places.pop("value")} if fields.is_known else {}
        self.drawing = self._drawing()
        self.has_tokens = self._has_tokens()
        ids = [name for name, kind in (fields.tokens | fields.givens).items() if kind == "id"]
        texts = {self.places.get(name) for name in ("id", "label", "symbol", "symbols", "image", *ids)}
        used = {*self.places.values(), *(place for places in self.header.parts.values() for place in places)} - texts
        mark = decimal_mark((row[place] for row in self.sample for place in used if place is not None), table.delimiter)
        self.cells = (Cells if table.delimiter else TypedCells)(mark, fields.symbols)
        if not fields.is_known:
            self._guess_fields()
        self.assembler = Assembler(self.fields, self.header, self.cells, self.has_tokens, self.drawing)

    def _drawing(self) -> str | None:
        """What the columns `x` and `y` make."""
        if "x" not in self.places or "y" not in self.places or "symbol" in self.places or "symbols" in self.places:
            return None
        order = ("strokes", "points") if "stroke" in self.places else ("points", "strokes")
        return next((key for key in order if key in self.fields.raw and key not in self.places), None)

    def _column(self, name: str) -> list[Any]:
        place = self.places[name] if name in self.places else self.header.parts[name][0]
        return [row[place] for row in self.sample]

    def _has_tokens(self) -> bool:
        header, fields = self.header, self.fields
        if "symbols" in header or "symbol" in header:
            return "symbols" not in header
        if "signal" in header.parts or any(key in header for key in fields.raw if key != "signal"):
            return False
        if fields.symbols and not fields.raw:  # the attributes' columns are enough only where every terminal is `any`
            raise no_pattern_columns(self.table.name, self.table.titles, Fields())
        names = ["x"] if self.drawing else [name for name in ("signal", *fields.tokens) if name in header]
        if not fields.is_known:
            names = names or [name for name in self.places if name not in ("id", "label") and "id" in header]
        if not names:
            raise no_pattern_columns(self.table.name, self.table.titles, fields)
        for name in names:
            cells, kind = self._column(name), fields.tokens.get(name)
            if isinstance(kind, int) and name in self.places:
                cells = [part for cell in cells for part in _unless_unclear(Cells().listed, cell) or ()]
            if kind == "id":
                cells = [cell for cell in cells if str(cell).startswith("[")]
            if sum(map(is_list, cells)) > sum(cell not in ("", None) for cell in cells) / 2:
                return False
        return True

    def _guess_fields(self) -> None:
        """Without a grammar, a column with one value for each pattern is a given."""
        self.fields = fields = replace(self.fields, tokens={}, givens={})
        taken = ["id", "label", "symbol", "symbols", "token_points", *fields.raw]
        taken += ["x", "y", "z", "stroke"] * bool(self.drawing)
        ids = list(map(str, self._column("id"))) if "id" in self.places else [None] * len(self.sample)
        for name in (name for name in self.places if name not in taken):
            cells = self._column(name)
            filled = [cell for cell in cells if cell not in ("", None)]
            has_lists = any(map(is_list, filled))
            values = [_unless_unclear(self.cells.listed if has_lists else self.cells.number, cell) for cell in filled]
            flat = [part for value in values for part in (value if isinstance(value, list) else [value])]
            is_text = sum(isinstance(part, str) for part in flat) > (len(flat) - flat.count(None)) / 2
            kind: Kind = "id" if is_text or any(_CODE.fullmatch(str(cell)) for cell in filled) else "number"
            if self.has_tokens:
                is_given = len(filled) == len(cells) > len(set(ids)) == len(set(zip(ids, map(str, cells))))
                kind = max(len(each or ()) for each in values) if has_lists and kind == "number" else kind
            else:
                is_prose = kind == "id" and not any(str(cell).lstrip().startswith("[") for cell in filled)
                is_given = is_prose or not has_lists
            (fields.givens if is_given else fields.tokens)[name] = kind

    def records(self) -> Iterator[Row]:
        for rows in self._patterns() if self.has_tokens else ([row] for row in self.table.rows()):
            yield *rows[0][:2], self.assembler.record(rows)

    def _patterns(self) -> Iterable[list[Row]]:
        """Rows with one id are one pattern. Only where they are scattered is the whole table held."""
        if "id" not in self.places:
            self.check_is_one_pattern()
            return filter(None, [list(self.table.rows())])
        if not any_repeats(
            array(
                "q", (hash(str(id_)) for id_, _ in groupby(self.table.rows(), self.assembler.id_of) if id_ is not None)
            )
        ):
            return (list(rows) for _, rows in groupby(self.table.rows(), self.assembler.id_of))
        patterns: dict[Any, list[Row]] = {}
        for number, (id_, rows) in enumerate(groupby(self.table.rows(), self.assembler.id_of)):
            patterns.setdefault(number if id_ is None else str(id_), []).extend(rows)
        return patterns.values()

    def check_is_one_pattern(self) -> None:
        if others := [repr(title) for title in self.header.others if title.lower() not in _CLOCKS]:
            raise UserError(
                f"{self.table.name}: with a token in each row, a column `id` must say which pattern it belongs to; "
                f"rename {listing(others[:12], 'or')}, if that does"
            )


def any_repeats(hashes: Any) -> bool:
    import numpy as np

    ordered = np.asarray(hashes)
    ordered.sort()
    return bool((ordered[1:] == ordered[:-1]).any())


def _unless_unclear(read: Callable[[Any], Any], cell: Any) -> Any:
    with suppress(Unclear):
        return read(cell)
    return None
