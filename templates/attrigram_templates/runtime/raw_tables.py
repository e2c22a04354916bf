"""A batch of raw inputs goes through its front end at once, and comes out as a table."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .features import _GIVENS, SYMBOLS
from .fronts import _Front
from .grammar import _Grammar, _grammars
from .levels import _Level
from .offsets import _offsets_of
from .tables import _NOT_PLAIN, _array, _Table
from .values import _Array, _Refusal


def _raw_tables(records: list[Any]) -> tuple[list[_Table], list[int]] | None:
    """A table for each grammar, or no tables, and the records left to be answered one by one. None if none is raw."""
    grammars = _grammars()
    keys = {"token_points"}.union(*(grammar.front.source.keys() for grammar in grammars if grammar.front))
    if all(not isinstance(record, Mapping) or keys.isdisjoint(record) for record in records):
        return None
    # A table has no place for points.
    if not all(grammar.front and not grammar.front.reads_points_or_raw for grammar in grammars):
        return [], list(range(len(records)))
    parts = {grammar.front: _parts(grammar.front, grammar, records) for grammar in grammars}
    is_read = [None not in row for row in zip(*parts.values())]
    rows, others = ([i for i, each in enumerate(is_read) if each == kept] for kept in (True, False))
    if not rows:
        return [], others
    levels = {front: front.levels([each[i] for i in rows])[-1] for front, each in parts.items()}
    try:
        return [_level_table(grammar, levels[grammar.front], records, rows) for grammar in grammars], others
    except _NOT_PLAIN:  # some record's own given is malformed
        return [], list(range(len(records)))


def _parts(front: _Front, grammar: _Grammar, records: list[Any]) -> list[Any]:
    """What the source reads from each record, or None for a record that has to be answered by itself."""
    parts = []
    for record in records:
        try:
            key = front.key(record, grammar.columns) if isinstance(record, Mapping) else None
            parts.append(key and front.source.read(key, record[key], front.wanted)[0])
        except (ValueError, _Refusal):
            parts.append(None)
    return parts


def _level_table(grammar: _Grammar, level: _Level, records: list[Any], rows: list[int]) -> _Table:
    """The level holds the records `rows`. The others get no tokens."""
    sizes, size = np.zeros(len(records), np.intp), int(level.offsets[-1])
    sizes[rows] = np.diff(level.offsets)
    vocabulary = list(dict.fromkeys([*SYMBOLS, *(level.names or [None])]))
    codes = np.full(size, len(vocabulary) - 1)
    if level.names:
        codes = np.take([vocabulary.index(name) for name in level.names], level.codes)
    columns = {
        name: level.columns[name] if name in level.columns else _gaps(size, kind)
        for name, kind in grammar.columns.items()
    }
    table = _Table(vocabulary, codes.astype(np.min_scalar_type(len(vocabulary))), _offsets_of(sizes), columns)
    if _GIVENS:
        givens = {}
        for name, (kind, _) in grammar.givens.items():
            if name in level.givens:
                givens[name] = _gaps(len(records), kind)
                givens[name][rows] = level.givens[name]
            else:
                givens[name] = _array([r.get(name) if isinstance(r, Mapping) else None for r in records], kind)
        table = table._replace(givens=givens)
    return table


def _gaps(size: int, kind: Any) -> _Array:
    return np.full((size, kind) if isinstance(kind, int) else size, math.nan, object if kind == "id" else float)
