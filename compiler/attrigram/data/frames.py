"""The data that the Python API is given: files, records, or a pandas, Polars or Arrow table in either layout."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attrigram.data.assembly import Fault, Row
from attrigram.data.fields import Reader, fields_in_files
from attrigram.data.layouts import Layout
from attrigram.data.options import DataOptions
from attrigram.data.parquet import range_indexes
from attrigram.data.records import data_files, read_records

Columns = list[tuple[str, list[object]]]


class Frame:
    name, delimiter = "the table", ""
    repeated_headers = frozenset[int]()

    def __init__(self, table: Any, with_index: bool = False) -> None:
        columns = _columns(table)
        if with_index:
            taken = {title for title, _ in columns}
            columns = [(title, cells) for title, cells in _index(table) if title not in taken] + columns
        self.titles = [title for title, _ in columns]
        self.columns = [cells if title == "image" else list(map(_plain, cells)) for title, cells in columns]

    def rows(self) -> Iterator[Row]:
        return ((self.name, number, cells) for number, cells in enumerate(zip(*self.columns), 1))


def _columns(table: Any) -> Columns:
    if hasattr(table, "iloc"):
        return [
            (str(title), cells.astype(object).where(cells.notna(), None).tolist()) for title, cells in table.items()
        ]
    if hasattr(table, "to_pydict"):
        return [(title, cells.to_pylist()) for title, cells in zip(table.schema.names, table.columns)]
    return list(table.to_dict(as_series=False).items())


def _index(table: Any) -> Columns:
    """The levels of a pandas index that say something: those with a name, and one that repeats, as after `explode`."""
    if hasattr(table, "to_pydict"):
        return [(title, list(values)) for title, values in range_indexes(table.schema, len(table)).items()]
    if not hasattr(table, "iloc"):
        return []
    columns = []
    for level, name in enumerate(table.index.names):
        values = table.index.get_level_values(level)
        if name is not None or not values.is_unique:
            columns += _columns(values.to_frame(name="unnamed index" if name is None else name))
    return columns


def _plain(cell: object) -> object:
    return cell.tolist() if hasattr(cell, "tolist") else cell


def records_in(data: Any, reader: Reader, options: DataOptions | None = None) -> list[Any]:
    """One that cannot be read is a ValueError."""
    if isinstance(data, str | os.PathLike):
        return read_records(data_files([Path(data)], reader, options))[1]
    if not hasattr(data, "columns"):
        return [data] if isinstance(data, Mapping) else list(data)
    fields = fields_in_files(reader, options)
    records = (record for _, _, record in Layout(Frame(data, with_index=True), fields).records())
    return [ValueError(each.message) if isinstance(each, Fault) else each for each in records]
