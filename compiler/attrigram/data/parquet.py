"""A Parquet file, or a folder of them, which may be partitioned into folders such as `label=median`."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from attrigram.data.arrow import require_arrow
from attrigram.data.assembly import Row
from attrigram.data.images import files_in
from attrigram.data.layouts import any_repeats
from attrigram.files import UserError

SUFFIXES = (".parquet", ".pq")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_ROWS = 1024


@dataclass(frozen=True)
class Part:
    """One file."""

    name: str
    constants: tuple[tuple[str, str | None], ...] = ()
    """The columns that the names of its folders give."""

    @contextmanager
    def opened(self) -> Iterator[Any]:
        require_arrow(self.name)
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(self.name, buffer_size=2**20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise UserError(f"{self.name}: this cannot be read as Parquet: {str(error).strip()}") from None

    def titles(self) -> list[str]:
        with self.opened() as file:
            names = file.schema_arrow.names
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise UserError(f"{self.name}: two columns are named {twice[0]!r}")
        return list(dict.fromkeys([*names, *dict(self.constants)]))

    def size(self) -> int:
        with self.opened() as file:
            return int(file.metadata.num_rows)

    def rows_with(self, values: int) -> int:
        """About how many rows hold so many values, counting those in lists."""
        with self.opened() as file:
            groups = [file.metadata.row_group(i) for i in range(min(file.num_row_groups, 8))]
        held = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
        return int(max(values * sum(group.num_rows for group in groups) // max(held, 1), 1))

    def rows(self, titles: list[str]) -> Iterator[Row]:
        done = 0
        for batch in self.batches(titles, min(self.rows_with(100 * _ROWS), _ROWS)):
            yield from rows_of(self.name, done, batch)
            done += len(batch)

    def batches(self, titles: list[str], size: int) -> Iterator[Any]:
        """Arrow batches with just those columns. One that the file lacks is empty."""
        with self.opened() as file:
            import pyarrow as pa

            held, constants = [title for title in titles if title in file.schema_arrow.names], dict(self.constants)
            for batch in file.iter_batches(size, columns=held, use_threads=False):
                batch.validate(full=True)  # the reader takes any bytes for text
                columns = [batch[t] if t in held else pa.repeat(constants.get(t), len(batch)) for t in titles]
                yield pa.record_batch(list(map(plain, columns)), titles)


def plain(column: Any) -> Any:
    """An Arrow column, with the types that JSON has."""
    target = _plain_type(column.type)
    return column if target == column.type else column.cast(target)


def _plain_type(type_: Any) -> Any:
    import pyarrow as pa
    from pyarrow import types

    if types.is_dictionary(type_):
        return _plain_type(type_.value_type)
    if types.is_list(type_) or types.is_large_list(type_) or types.is_fixed_size_list(type_):
        inner = _plain_type(type_.value_type)
        return type_ if inner == type_.value_type else pa.large_list(inner)
    if types.is_struct(type_):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in type_])
    if types.is_decimal(type_):
        return pa.float64() if type_.scale else pa.int64()
    return pa.string() if types.is_temporal(type_) or types.is_string_view(type_) else type_


def parts_of(path: Path) -> list[Part]:
    """In the order of their names, `part.2` before `part.10`. Spark's and Dask's own files begin with `_`."""
    if not path.is_dir():
        return [Part(str(path))] if path.suffix.lower() in SUFFIXES else []
    names = [file.relative_to(path) for file in files_in(path, SUFFIXES)]
    names = [name for name in names if not any(part.startswith("_") and "=" not in part for part in name.parts)]
    names.sort(
        key=lambda name: [(int(s), s) if i % 2 else s for i, s in enumerate(re.split("([0-9]+)", name.as_posix()))]
    )
    return [Part(str(path / name), tuple(_constants(name))) for name in names]


def _constants(name: Path) -> Iterator[tuple[str, str | None]]:
    for title, equals, value in (folder.partition("=") for folder in name.parent.parts):
        if equals:
            yield unquote(title), None if value == _NO_VALUE else unquote(value)


class Parquet:
    delimiter = ""

    def __init__(self, path: Path, parts: list[Part]) -> None:
        self.name, self.parts = str(path), parts
        self.titles = list(dict.fromkeys(title for part in parts for title in part.titles()))

    def rows(self) -> Iterator[Row]:
        return (row for part in self.parts for row in part.rows(self.titles))

    def keeps_together(self, place: int) -> bool:
        """Whether all rows that are equal in a column are neighbours in one file."""
        hashes = array("q")
        for part in self.parts:
            last = list[Any]()
            for batch in part.batches([self.titles[place]], 64 * _ROWS):
                if batch.column(0).type.num_fields:
                    return False
                firsts = batch.column(0).take([0, *changes(batch.column(0)).tolist()]).to_pylist()
                hashes.extend(hash(str(each)) for each in firsts[firsts[:1] == last :] if each is not None)
                last = firsts[-1:]
        return not any_repeats(hashes)


def changes(column: Any) -> Any:
    """The rows of an Arrow column that differ from the row before."""
    import numpy as np
    import pyarrow.compute as pc

    is_null = column.is_null().to_numpy(zero_copy_only=False)
    if is_null.all():
        return np.zeros(0, np.intp)
    differs = pc.not_equal(column[1:], column[:-1]).fill_null(False).to_numpy(zero_copy_only=False)
    return np.flatnonzero(differs | (is_null[1:] != is_null[:-1])) + 1


def rows_of(name: str, done: int, batch: Any) -> Iterator[Row]:
    for number, cells in enumerate(zip(*(column.to_pylist() for column in batch.columns)), done + 1):
        yield name, number, cells
