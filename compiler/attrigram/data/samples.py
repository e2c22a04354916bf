"""Makes records of the samples that scikit-learn passes around: one for each row, whatever a row holds."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from attrigram.data.fields import Fields
from attrigram.data.frames import Frame


def sample_records(samples: Any, fields: Fields, key: str | None) -> list[dict[str, Any]]:
    """`key` says what a sample that is no record is; otherwise that follows from what the grammar reads."""
    if hasattr(samples, "columns"):
        samples = _rows(Frame(samples), fields, key)
    if isinstance(samples, str | bytes | Mapping) or hasattr(samples, "toarray") or not hasattr(samples, "__iter__"):
        raise TypeError(f"X must be a list, a dense array or a data frame, not {type(samples).__name__}")
    return [dict(each) if isinstance(each, Mapping) else _record(each, fields, key) for each in samples]


def _rows(frame: Frame, fields: Fields, key: str | None) -> list[Any]:
    """A table with a column that the grammar reads holds records. Any other is an array, or one column of samples."""
    rows = [cells for _, _, cells in frame.rows()]
    names = {"symbols", *fields.tokens, *fields.givens, *fields.raw}
    has_lists = any(isinstance(cell, list) for row in rows[:1] for cell in row)
    if key is None and (names.intersection(frame.titles) or (has_lists and len(frame.titles) > 1)):
        return [dict(zip(frame.titles, row)) for row in rows]
    return [row[0] if len(row) == 1 and isinstance(row[0], str | list) else list(row) for row in rows]


def _record(sample: Any, fields: Fields, key: str | None) -> dict[str, Any]:
    if isinstance(sample, os.PathLike):
        return {key or "image": os.fspath(sample)}
    if key or isinstance(sample, str):
        return {key or ("image" if fields.raw[:1] == ["image"] else "symbols"): sample}
    if not hasattr(sample, "__len__"):
        raise TypeError(f"a sample is a record, a string or an array, not {type(sample).__name__}")
    first = next(iter(sample), None)
    if isinstance(first, str) or (fields.is_known and not fields.raw and not fields.tokens):
        return {"symbols": sample}
    if not fields.is_known:
        return {"symbols" if first is None else "x" if hasattr(first, "__len__") else "signal": sample}
    if fields.raw:
        is_one_stroke = fields.raw[0] == "strokes" and first is not None and np.ndim(first) == 1
        return {fields.raw[0]: [sample] if is_one_stroke else sample}
    return _token_columns(np.asarray(sample, float), fields)


def _token_columns(array: Any, fields: Fields) -> dict[str, Any]:
    """A row for each token, with the attributes side by side in the order of their declaration."""
    sizes = {name: kind if isinstance(kind, int) else 1 for name, kind in fields.tokens.items()}
    width = sum(sizes.values())
    table = array.reshape(-1, width) if array.ndim == 1 and (width == 1 or not len(array)) else array
    if table.ndim != 2 or table.shape[1] != width:
        raise ValueError(f"a sample needs the shape (tokens, {width}), for {', '.join(sizes)}, not {array.shape}")
    parts = np.split(table, np.cumsum(list(sizes.values()))[:-1], axis=1)
    return {
        name: part if isinstance(kind, int) else part[:, 0] for (name, kind), part in zip(fields.tokens.items(), parts)
    }
