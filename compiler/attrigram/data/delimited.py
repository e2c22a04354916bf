"""CSV and TSV files, and text with one string of symbols on each line."""

import csv
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import TextIO

from attrigram.data.assembly import Row
from attrigram.data.cells import Cells, Unclear
from attrigram.data.fields import Fields
from attrigram.data.headers import likeness, read_header, same_titles, text_places
from attrigram.files import UserError

_DELIMITERS = ",;\t|"
_LINES_FOR_HEADER = 50
_TOTALS = ("total", "totals", "total:", "sum", "grand total")
_FENCE = "```"
_PADDING = '\ufeff" \t'


@contextmanager
def _text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text: save the file as UTF-8") from None


class Delimited:
    """The header is the early row that has most of the expected names. What stands above it is a title."""

    def __init__(self, path: Path, fields: Fields) -> None:
        if not path.is_file():
            raise UserError(f"{path}: a table is read more than once, so it must be a file and not a pipe")
        csv.field_size_limit(2**31 - 1)
        with _text(path) as file:
            lines = list(islice(file, _LINES_FOR_HEADER))
        delimiters = "\t" * (path.suffix.lower() == ".tsv") + _DELIMITERS
        self.path = path
        self.name = str(path)
        self.start, self.delimiter, self.titles = max(
            _first_rows(lines, delimiters),
            key=lambda each: (likeness(each[2], fields), -each[0], len(each[2])),
            default=(0, ",", ["symbols"]),
        )
        while self.titles and not self.titles[-1].strip():
            self.titles.pop()
        self.repeated_headers = set[int]()
        self._totals_line: int | None = None
        with suppress(UserError):  # a fault in the rows is reported when they are read
            first = next(self._filled_rows(), None)
            if first and self._holds_units(first[2], fields):
                self.start = first[1]

    def rows(self) -> Iterator[Row]:
        # The first cell shows quickly that nearly every row is an ordinary one.
        signs = {title.strip().lower() for title in (*self.titles, *_TOTALS, _FENCE)}
        for row in self._filled_rows():
            if row[2][0].strip(_PADDING).lower() not in signs or not self._is_margin(row[1], row[2]):
                yield row

    def _filled_rows(self) -> Iterator[Row]:
        width = len(self.titles)
        line = self.start + 1
        with _text(self.path) as file:
            below = islice(file, self.start, None)
            reader = csv.reader(below, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    following = self.start + reader.line_num + 1
                    if len(cells) != width or following > line + 1:
                        self._check_quotes(line, cells)
                        cells = cells if any(map(str.strip, cells[width:])) else (cells + [""] * width)[:width]
                    if "".join(cells).strip():
                        yield self.name, line, cells
                    line = following
            except csv.Error as error:
                raise self._quote_error(line, f"a quote is not closed where its cell ends ({error})") from None

    def _check_quotes(self, line: int, cells: list[str]) -> None:
        """Two stray quotes make one cell of all between them. That shows in lines that would be whole rows."""
        separators = len(self.titles) - 1
        if any(self.delimiter in cell if separators else cell.startswith(("\r", "\n")) for cell in cells):
            texts = self.delimiter.join(cells).replace("\r", "\n").split("\n")
            if texts[0].count(self.delimiter) == texts[-1].count(self.delimiter) == separators:
                raise self._quote_error(line, "quotes here may be text, or may join several cells or rows into one")

    def _quote_error(self, line: int, cause: str) -> UserError:
        return UserError(f'{self.name}:{line}: {cause}: put such a cell in quotes and double its own, so `"` is `""""`')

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
                for _, _, above in takewhile(lambda row: row[1] < line, self._filled_rows()):
                    for place in sums:
                        sums[place] += reader.number(above[place]) or 0
                if sums and all(math.isclose(reader.number(cells[i]), sums[i], rel_tol=1e-3) for i in sums):
                    return True
        return False


def _first_rows(lines: list[str], delimiters: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each row that may begin on one of the lines: its last line, its delimiter and its cells."""
    for above, line in enumerate(lines):
        for delimiter in delimiters if line.strip() else ():
            reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
            cells = next(reader)
            yield above + reader.line_num, delimiter, cells


def has_header(path: Path, fields: Fields) -> bool:
    """Whether a text file begins with the names of columns, as a sheet does that was saved as text."""
    with _text(path) as file:
        rows = _first_rows([next(filter(str.strip, file), "")], _DELIMITERS)
    return any(likeness(set(cells) - fields.symbols, fields) > 1 for _, _, cells in rows)


def text_records(path: Path) -> Iterator[Row]:
    with _text(path) as file:
        for number, line in enumerate(file, 1):
            if symbols := line.strip().removeprefix("\ufeff"):  # files that were joined keep their marks
                yield str(path), number, {"symbols": symbols}
