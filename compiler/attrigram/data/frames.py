"""The data that the Python API is given: files, records, or a pandas, Polars or Arrow table in either layout."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attrigram.data.assembly import Fault, Row
from attrigram.data.fields import Reader, fields_of
from attrigram.data.layouts import Layout
from attrigram.data.records import data_files, read_records


class Frame:
    name, delimiter = "the table", ""

    def __init__(self, table: Any) -> None:
        if hasattr(table, "iloc"):
            table = table.reset_index() if table.index.name == "id" and "id" not in table else table
            columns = table.astype(object).where(table.notna(), None).to_dict("list")
        else:
            columns = table.to_pydict() if hasattr(table, "to_pydict") else table.to_dict(as_series=False)
        self.titles = list(map(str, columns))
        self.columns = [cells if title == "image" else list(map(_plain, cells)) for title, cells in columns.items()]

    def rows(self) -> Iterator[Row]:
        return ((self.name, number, cells) for number, cells in enumerate(zip(*self.columns), 1))


def _plain(cell: Any) -> Any:
    return cell.tolist() if hasattr(cell, "tolist") else cell


def records_in(data: Any, reader: Reader) -> list[Any]:
    """One that cannot be read is a ValueError."""
    if isinstance(data, str | os.PathLike):
        return read_records(data_files([Path(data)], reader))[1]
    if not hasattr(data, "columns"):
        return [data] if isinstance(data, Mapping) else list(data)
    records = (record for _, _, record in Layout(Frame(data), fields_of(reader)).records())
    return [ValueError(each.message) if isinstance(each, Fault) else each for each in records]
