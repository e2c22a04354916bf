"""CSV and TSV files, and text with one string of symbols on each line."""

import csv
from collections.abc import Iterator
from itertools import islice

from attrigram.data.assembly import Row
from attrigram.data.fields import Fields
from attrigram.data.headers import likeness
from attrigram.data.opening import DataFile
from attrigram.data.sheets import ROWS_FOR_HEADER, HeaderRow, Sheet, best_header
from attrigram.files import UserError

_DELIMITERS = ",;\t|"


class Delimited(Sheet):
    def __init__(self, file: DataFile, fields: Fields) -> None:
        if file.is_pipe:
            raise UserError(f"{file.name}: a table is read more than once, so it must be a file and not a pipe")
        csv.field_size_limit(2**31 - 1)
        with file.text(newline="") as text:
            lines = list(islice(text, ROWS_FOR_HEADER))
        delimiters = "\t" * (file.suffix == ".tsv") + _DELIMITERS
        self.file = file
        super().__init__(file.name, best_header(_first_rows(lines, delimiters), fields), fields)

    def filled_rows(self) -> Iterator[Row]:
        width = len(self.titles)
        line = self.start + 1
        with self.file.text(newline="") as file:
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


def _first_rows(lines: list[str], delimiters: str) -> Iterator[HeaderRow]:
    """Each row that may begin on one of the lines."""
    for above, line in enumerate(lines):
        for delimiter in delimiters if line.strip() else ():
            reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
            cells = next(reader)
            yield HeaderRow(above + reader.line_num, delimiter, cells)


def has_header(file: DataFile, fields: Fields) -> bool:
    """Whether a text file begins with the names of columns, as a sheet does that was saved as text."""
    line = b"".join(file.head.splitlines()[:1]).decode(errors="replace")
    return any(likeness(set(row.titles) - fields.symbols, fields) > 1 for row in _first_rows([line], _DELIMITERS))


def text_records(file: DataFile) -> Iterator[Row]:
    with file.text() as lines:
        for number, line in enumerate(lines, 1):
            if symbols := line.strip().removeprefix("\ufeff"):  # files that were joined keep their marks
                yield file.name, number, {"symbols": symbols}
