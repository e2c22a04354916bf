"""Makes records of the samples that scikit-learn passes around: one for each row, whatever a row holds."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attrigram.data.fields import Fields
from attrigram.data.frames import Frame
from attrigram_templates.runtime.core.spellings import RecordKeys

_LONGEST_TOKEN = 16
"""A matrix with longer rows than this, and fewer rows than columns, may have a channel in each row."""


def sample_records(samples: Any, fields: Fields, key: str | None) -> list[dict[str, Any]]:
    """`key` says what a sample that is no record is; otherwise that follows from what the grammar reads.

    Without a grammar, the first samples settle what a matrix holds, and `fields` keeps that for later ones.
    """
    if hasattr(samples, "columns"):
        samples = _rows(Frame(samples), fields, key)
    if isinstance(samples, str | bytes | Mapping) or hasattr(samples, "toarray") or not hasattr(samples, "__iter__"):
        raise TypeError(f"X must be a list, a dense array or a data frame, not {type(samples).__name__}")
    samples = list(samples)
    if not fields.is_known and key is None and not fields.tokens:
        _settle_matrices(samples, fields)
    return [dict(each) if isinstance(each, Mapping) else _record(each, fields, key) for each in samples]


def _settle_matrices(samples: list[object], fields: Fields) -> None:
    """A matrix with one row or one column is a signal. Any other has a token in each row, if that is plain."""
    arrays = (_numbers(sample) for sample in samples)
    shapes = {array.shape for array in arrays if array is not None and array.ndim == 2 and array.size}
    heights = {height for height, _ in shapes}
    widths = {width for _, width in shapes}
    if not shapes or {1} in (heights, widths):
        return
    height, width = max(shapes)
    if len(heights) == 1 and (len(widths) > 1 or width > max(height, _LONGEST_TOKEN)):
        raise ValueError(
            f"a sample of the shape {height, width} seems to have a channel in each row, but the layout must be "
            "(cases, time, channels): transpose them, as with X.swapaxes(1, 2), or give key='x' if rows are tokens"
        )
    fields.tokens["x"] = width


def _numbers(sample: object) -> NDArray[np.float64] | None:
    if isinstance(sample, str | Mapping) or not hasattr(sample, "__len__"):
        return None
    try:
        array = np.asarray(sample)
        return array.astype(float, copy=False) if array.dtype.kind in "fiubO" and array.ndim else None
    except (OverflowError, TypeError, ValueError):
        return None


def _unpadded(sample: object, is_series: bool) -> object:
    """Without the rows of NaN that fill a short sample up. A series may stand in one row, or in one column."""
    array = _numbers(sample)
    if array is None or not array.size:
        return sample
    is_wrapped = is_series and array.ndim == 2 and 1 in array.shape
    rows = array.ravel() if is_wrapped else array
    filled = np.flatnonzero(~np.isnan(rows).reshape(len(rows), -1).all(axis=1))
    size = filled[-1] + 1 if len(filled) else len(rows)
    return rows[:size] if is_wrapped or size < len(rows) else sample


def _rows(frame: Frame, fields: Fields, key: str | None) -> list[Any]:
    """A table with a column that the grammar reads holds records. Any other is an array, or one column of samples."""
    rows = [cells for _, _, cells in frame.rows()]
    names = {"symbols", *fields.tokens, *fields.givens, *fields.raw}
    has_lists = any(isinstance(cell, list) for row in rows[:1] for cell in row)
    is_read = not names.isdisjoint(frame.titles) or RecordKeys(names).any_respelled(frame.titles)
    if key is None and (is_read or (has_lists and len(frame.titles) > 1)):
        return [dict(zip(frame.titles, row)) for row in rows]
    return [row[0] if len(row) == 1 and isinstance(row[0], str | list) else list(row) for row in rows]


def _record(sample: Any, fields: Fields, key: str | None) -> dict[str, Any]:
    if isinstance(sample, os.PathLike):
        return {key or "image": os.fspath(sample)}
    if key in ("signal", "points", "x"):
        return {key: _unpadded(sample, is_series=key == "signal")}
    if key or isinstance(sample, str):
        return {key or ("image" if fields.raw[:1] == ["image"] else "symbols"): sample}
    if not hasattr(sample, "__len__"):
        raise TypeError(f"a sample is a record, a string or an array, not {type(sample).__name__}")
    first = next(iter(sample), None)
    if isinstance(first, str) or (fields.is_known and not fields.raw and not fields.tokens):
        return {"symbols": sample}
    if fields.raw[:1] != ["image"]:
        sample = _unpadded(sample, _reads_series(fields))
        first = next(iter(sample), None)
    if not fields.is_known:
        return {"symbols" if first is None else "x" if hasattr(first, "__len__") else "signal": sample}
    if fields.raw:
        is_one_stroke = fields.raw[0] == "strokes" and first is not None and np.ndim(first) == 1
        return {fields.raw[0]: [sample] if is_one_stroke else sample}
    return _token_columns(np.asarray(sample, float), fields)


def _reads_series(fields: Fields) -> bool:
    """Whether a sample is one number at each step."""
    if not fields.is_known:
        return not fields.tokens
    return fields.raw[0] == "signal" if fields.raw else list(fields.tokens.values()) == ["number"]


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
