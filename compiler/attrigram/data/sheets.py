"""A table as people lay it out: with a title above the header, and rows of units or totals that are no data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from attrigram.data.assembly import Row
from attrigram.data.cells import Cells, Unclear
from attrigram.data.fields import Fields
from attrigram.data.headers import likeness, read_header, same_titles, text_places
from attrigram.files import UserError

ROWS_FOR_HEADER = 50
_TOTALS = ("total", "totals", "total:", "sum", "grand total")
_FENCE = "```"
_PADDING = '\ufeff" \t'


class HeaderRow(NamedTuple):
    last_line: int
    delimiter: str
    titles: list[str]


def header_rank(row: HeaderRow, fields: Fields) -> tuple[int, int, int]:
    return likeness(row.titles, fields), -row.last_line, len(row.titles)


def best_header(rows: Iterable[HeaderRow], fields: Fields) -> HeaderRow:
    """The early row that has most of the expected names. What stands above it is a title."""
    return max(rows, key=lambda row: header_rank(row, fields), default=HeaderRow(0, ",", ["symbols"]))


class Sheet(ABC):
    def __init__(self, name: str, header: HeaderRow, fields: Fields) -> None:
        self.name = name
        self.start, self.delimiter, self.titles = header
        while self.titles and not self.titles[-1].strip():
            self.titles.pop()
        self.repeated_headers = set[int]()
        self._totals_line: int | None = None
        with suppress(UserError):  # a fault in the rows is reported when they are read
            first = next(self.filled_rows(), None)
            if first and self._holds_units(first[2], fields):
                self.start = first[1]

    def rows(self) -> Iterator[Row]:
        # The first cell shows quickly that nearly every row is an ordinary one.
        signs = {title.strip().lower() for title in (*self.titles, *_TOTALS, _FENCE)}
        for row in self.filled_rows():
            if row[2][0].strip(_PADDING).lower() not in signs or not self._is_margin(row[1], row[2]):
                yield row

    @abstractmethod
    def filled_rows(self) -> Iterator[Row]:
        """Those below line `start` that are not empty."""

    def _holds_units(self, cells: list[str], fields: Fields) -> bool:
        """A row such as `,,mm,s` has words for numbers, and nothing where text belongs."""
        if len(self.titles) < 2 or any(character.isdigit() for cell in cells for character in cell):
            return False
        texts = text_places(read_header(self.name, self.titles, fields), fields)
        filled = {place: cell for place, cell in enumerate(cells) if cell.strip()}
        return texts.isdisjoint(filled) and all(isinstance(Cells().number(cell), str) for cell in filled.values())

    def _is_margin(self, line: int, cells: list[str]) -> bool:
        """Whether a row is no data: the header again, as in files that were joined, totals, or a code fence."""
        first = cells[0].strip(_PADDING)
        if same_titles([first, *cells[1:]], self.titles):
            self.repeated_headers.add(line)
            return True
        titles = {title.strip().lower() for title in self.titles} - {""}
        if len(titles & {cell.strip(_PADDING).lower() for cell in cells}) > max(len(titles) / 2, 1):
            raise UserError(f"{self.name}:{line}: a second header has other columns: give each table its own file")
        if first.lower() in _TOTALS and self._totals_line is None:
            self._totals_line = line if self._adds_up(line, cells) else 0
        return line == self._totals_line or "".join(cells).strip() == _FENCE

    def _adds_up(self, line: int, cells: list[str]) -> bool:
        """Whether a row's numbers are the sums of the rows above, to the digits that a sheet shows."""
        for reader in Cells("."), Cells(","):
            sums = {place: 0.0 for place, cell in enumerate(cells[: len(self.titles)]) if place and cell.strip()}
            with suppress(Unclear, TypeError):  # text is no total
                for _, _, above in takewhile(lambda row: row[1] < line, self.filled_rows()):
                    for place in sums:
                        sums[place] += reader.number(above[place]) or 0
                if sums and all(math.isclose(reader.number(cells[i]), sums[i], rel_tol=1e-3) for i in sums):
                    return True
        return False
