"""CSV and TSV files, and text with one string of symbols on each line."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from attrigram.data.assembly import Row
from attrigram.data.fields import Fields
from attrigram.data.headers import likeness
from attrigram.files import UserError

_DELIMITERS = ",;\t|"
_LINES_FOR_HEADER = 50


@contextmanager
def _text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text: save the file as UTF-8") from None


class Delimited:
    """The header is the early line that has most of the expected names. What stands above it is a title."""

    def __init__(self, path: Path, fields: Fields) -> None:
        if not path.is_file():
            raise UserError(f"{path}: a table is read more than once, so it must be a file and not a pipe")
        csv.field_size_limit(2**31 - 1)
        with _text(path) as file:
            lines = [(i, line) for i, line in enumerate(islice(file, _LINES_FOR_HEADER), 1) if line.strip()]
        delimiters = "\t" * (path.suffix.lower() == ".tsv") + _DELIMITERS
        splits = [
            (i, d, next(csv.reader([line], delimiter=d, skipinitialspace=True)))
            for i, line in lines
            for d in delimiters
        ]
        self.path, self.name = path, str(path)
        self.start, self.delimiter, self.titles = max(
            splits, key=lambda each: (likeness(each[2], fields), -each[0], len(each[2])), default=(0, ",", ["symbols"])
        )
        while self.titles and not self.titles[-1].strip():
            self.titles.pop()

    def rows(self) -> Iterator[Row]:
        titles, width, line = self.titles, len(self.titles), self.start + 1
        with _text(self.path) as file:
            reader = csv.reader(
                islice(file, self.start, None), delimiter=self.delimiter, skipinitialspace=True, strict=True
            )
            try:
                for cells in reader:
                    if len(cells) != width:
                        cells = cells if any(map(str.strip, cells[width:])) else (cells + [""] * width)[:width]
                    if "".join(cells).strip() and cells != titles:  # files that were joined repeat their header
                        yield self.name, line, cells
                    line = self.start + reader.line_num + 1
            except csv.Error as error:
                raise UserError(f"{self.name}:{line}: a quote is not closed where its cell ends: {error}") from None


def text_records(path: Path) -> Iterator[Row]:
    with _text(path) as file:
        yield from ((str(path), i, {"symbols": line.strip()}) for i, line in enumerate(file, 1) if line.strip())
