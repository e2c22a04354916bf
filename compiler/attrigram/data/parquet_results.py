"""Writes results as Parquet, with the rows and columns that CSV has."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from attrigram.outputs import PARQUET_MARK

_GROUP_ROWS = 100_000
_INTEGERS = ("object", "span.start", "span.end")
_NUMBERS = ("x", "y", "span.probability")


def write_parquet(rows: Iterator[Sequence[object]], names: list[str], file: BinaryIO) -> None:
    """The first rows settle whether an attribute is a number. All else that has no type of its own is text."""
    group = list(islice(rows, _GROUP_ROWS))
    schema = pa.schema([(name, _type_of(name, [row[i] for row in group])) for i, name in enumerate(names)])
    with pq.ParquetWriter(file, schema) as writer:
        while group:
            writer.write_table(pa.table(list(map(_array, schema, zip(*group))), schema=schema))
            group = list(islice(rows, _GROUP_ROWS))
        writer.add_key_value_metadata({PARQUET_MARK: ""})


def _type_of(name: str, cells: Sequence[object]) -> pa.DataType:
    if name in _INTEGERS:
        return pa.int64()
    if name == "exact":
        return pa.bool_()
    is_measured = name.startswith("attributes.") and set(map(type, cells)) - {type(None)} == {float}
    is_number = is_measured or name in _NUMBERS or name.startswith(("posterior.", "log_likelihood."))
    return pa.float64() if is_number else pa.string()


def _array(field: pa.Field, cells: Sequence[object]) -> pa.Array:
    return pa.array(list(map(_text, cells)) if field.type == pa.string() else cells, field.type)


def _text(cell: object) -> bytes | None:
    text = cell if isinstance(cell, str) else json.dumps(cell)
    return None if cell is None else text.encode(errors="backslashreplace")
