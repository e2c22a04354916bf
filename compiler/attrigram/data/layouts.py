"""Finds whether a table has a pattern or a token in each row, and which rows make each record."""

from bisect import bisect
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from typing import Any, Protocol

from attrigram.data.assembly import Assembler, Row
from attrigram.data.cells import Cells, TypedCells, is_list
from attrigram.data.column_kinds import contents_of, is_constant_by_id, is_text_in_a_class, unless_unclear
from attrigram.data.dates import dated_places, refuse_unclear_dates, table_date_orders
from attrigram.data.decimals import decimal_mark
from attrigram.data.fields import Fields, Kind
from attrigram.data.grouping import groups_of
from attrigram.data.headers import check_chosen_titles, no_pattern_columns, read_header, text_places
from attrigram.data.titles import place_of
from attrigram.diagnostics import listing
from attrigram.files import UserError
from attrigram.memory import without_collection

_SAMPLE, _TYPED_SAMPLE = 2000, 50
_CLOCKS = ("t", "time", "timestamp", "index", "position", "sample", "token", "step")
"""Columns that do not tell one pattern from another."""


class Table(Protocol):
    name: str
    titles: list[str]
    delimiter: str
    """Empty where cells have types of their own."""

    @property
    def repeated_headers(self) -> Collection[int]:
        """The lines where the header stands again, once the rows have been read."""

    def rows(self) -> Iterator[Row]:
        """The cells of each row that is not empty. It can be called again."""


class Layout:
    def __init__(self, table: Table, fields: Fields) -> None:
        check_chosen_titles(table.name, table.titles, fields)
        self.table = table
        self.fields = fields
        self.header = read_header(table.name, table.titles, fields)
        size = _TYPED_SAMPLE if fields.is_known and not table.delimiter else _SAMPLE
        self.places = self.header.places
        # Without a grammar every row counts for what a column is, and the records are all held anyway.
        with without_collection():
            self._held = None if fields.is_known else list(table.rows())
        self.sample = [row for _, _, row in islice(self._rows(), size) if len(row) == len(table.titles)]
        if (
            "value" in self.places
            and "signal" in fields.raw
            and not any(n in self.header for n in ("signal", "symbol"))
        ):
            self.places |= {"signal": self.places.pop("value")} if fields.is_known else {}
        self.drawing = self._drawing()
        self.has_tokens = self._has_tokens()
        numeric = self.header.used - text_places(self.header, fields)
        mark = decimal_mark((row[place] for row in self.sample for place in numeric), table.delimiter)
        self.cells = (Cells if table.delimiter else TypedCells)(mark, fields.symbols)
        if not fields.is_known:
            self.sample = [row for _, _, row in self._rows() if len(row) == len(table.titles)]
            self._guess_fields()
        self._settle_dates()
        self.assembler = Assembler(self.fields, self.header, self.cells, self.has_tokens, self.drawing)

    def _rows(self) -> Iterable[Row]:
        return self.table.rows() if self._held is None else self._held

    def _settle_dates(self) -> None:
        """Without a grammar, a column of such dates for each token is taken for times."""
        fields = self.fields
        kinds = fields.tokens | fields.givens if fields.is_known else fields.tokens
        wanted = "time" if fields.is_known else "id"
        names = {self.places[name]: name for name, kind in kinds.items() if kind == wanted and name in self.places}
        dated = {place: names[place] for place in dated_places(self.sample, names)}
        if not self.has_tokens:
            dated = {place: name for place, name in dated.items() if name in fields.givens}
        self.cells.date_orders = table_date_orders(self._rows, list(dated))
        if fields.is_known:
            refuse_unclear_dates(self._rows(), dated, self.cells.date_orders)
        else:
            fields.tokens |= dict.fromkeys(dated.values(), "time")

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
        has_samples_across = "signal" in header.parts and fields.channels == 1
        if has_samples_across or any(key in header for key in fields.raw if key != "signal"):
            return False
        if "spans" in header and "text" in header:
            return False
        if fields.symbols and not fields.raw:  # the attributes' columns are enough only where every terminal is `any`
            raise no_pattern_columns(self.table.name, self.table.titles, Fields())
        names = ["x"] if self.drawing else [name for name in ("signal", *fields.tokens) if name in header]
        if not fields.is_known:
            names = names or [name for name in self.places if name not in ("id", "label") and "id" in header]
        if not names:
            raise no_pattern_columns(self.table.name, self.table.titles, fields)
        for name in names:
            cells = self._column(name)
            kind = fields.channels if name == "signal" and fields.channels > 1 else fields.tokens.get(name)
            if isinstance(kind, int) and name in self.places:
                cells = [part for cell in cells for part in unless_unclear(Cells().listed, cell) or ()]
            if kind in ("id", "time"):
                cells = [cell for cell in cells if str(cell).startswith("[")]
            if sum(map(is_list, cells)) > sum(cell not in ("", None) for cell in cells) / 2:
                return False
        return True

    def _guess_fields(self) -> None:
        """Without a grammar, a column with one value for each pattern is a given."""
        self.fields = fields = replace(self.fields, tokens={}, givens={})
        taken = ["id", "label", "symbol", "symbols", "token_points", "spans", *fields.raw]
        taken += ["x", "y", "z", "stroke"] * bool(self.drawing)
        ids = list(map(str, self._column("id"))) if "id" in self.places else [None] * len(self.sample)
        labels = self._column("label") if "label" in self.places else []
        for name in (name for name in self.places if name not in taken):
            cells = self._column(name)
            found = contents_of(cells, self.cells, self.has_tokens)
            is_text = found.has_codes or found.texts > found.numbers
            if found.texts and not is_text:
                is_text = is_text_in_a_class(cells, labels, self.cells, self.has_tokens)
            kind: Kind = "id" if is_text else "number"
            if self.has_tokens:
                is_given = is_constant_by_id(cells, ids)
                kind = kind if is_text or found.longest is None else found.longest
            else:
                is_prose = is_text and not any(str(cell).lstrip().startswith("[") for cell in cells)
                is_given = is_prose or found.longest is None
            (fields.givens if is_given else fields.tokens)[name] = kind

    def records(self) -> Iterator[Row]:
        for rows in self._patterns() if self.has_tokens else ([row] for row in self._rows()):
            yield *rows[0][:2], self.assembler.record(rows)

    def _patterns(self) -> Iterable[list[Row]]:
        """Rows with one id are one pattern."""
        if "id" not in self.places:
            return filter(None, [self._only_pattern()])
        groups = groups_of(self._rows, self.assembler.id_of)
        if self.table.repeated_headers:
            self._check_ids_go_on()
        return groups

    def _check_ids_go_on(self) -> None:
        """Tables that were joined may each count from 1. Only the last of several patterns may run past a header."""
        headers = sorted(self.table.repeated_headers)
        earlier = set[object]()
        running_on = None
        for section, rows in groupby(self._rows(), lambda row: bisect(headers, row[1])):
            ids = [id_ for id_, _ in groupby(rows, self.assembler.id_of) if id_ is not None]
            for id_ in filter(earlier.__contains__, ids[1:] if ids[:1] == [running_on] else ids):
                raise UserError(
                    f"{self.table.name}:{headers[section - 1]}: the header is repeated, and the id {id_!r:.40} "
                    "comes again. If it is another pattern, name the files one by one; otherwise delete this line"
                )
            earlier.update(ids)
            running_on = ids[-1] if ids and len(earlier) > 1 else None

    def _only_pattern(self) -> list[Row]:
        """The rows of a table without ids, unless something suggests that they are several patterns."""
        need = "with a token in each row, a column `id` must say which pattern it belongs to"
        suspects = self.header.others + (
            [] if self.fields.is_known else list(filter(self._has_runs, self.fields.tokens))
        )
        if "signal" in self.header:
            suspects = list(filter(self._mostly_repeats, suspects))
        if others := [repr(title) for title in suspects if title.lower() not in _CLOCKS]:
            fix = f"rename {listing(others, 'or', 12)}, if that does, or give --column id=TITLE"
            raise UserError(f"{self.table.name}: {need}; {fix}")
        rows = list(self._rows())
        if self.table.repeated_headers:
            raise UserError(f"{self.table.name}:{min(self.table.repeated_headers)}: the header is repeated; {need}")
        return rows

    def _mostly_repeats(self, title: str) -> bool:
        """An id would; another channel of a signal, or its clock, does not."""
        place = place_of(title, self.table.titles)
        return place is None or len(list(groupby(str(row[place]) for row in self.sample))) <= len(self.sample) / 2

    def _has_runs(self, name: str) -> bool:
        """Whether a column has several values, each in one run of rows, as ids have."""
        runs = [cell for cell, _ in groupby(map(str, self._column(name)))]
        return 1 < len(runs) == len(set(runs)) <= len(self.sample) / 2
