"""The decisions for many patterns."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from .features import (
    _INPUT,
    _LAZY_ATTRIBUTES,
    _MEASURED,
    _MODEL,
    _PRIORS,
    _PYTHON,
    _REJECTS,
    _SEVERAL,
    CLASSES,
    SYMBOLS,
)
from .grammar import _Grammar, _grammars
from .raw_tables import _raw_tables
from .records import _read
from .rejections import _FigureColumns, _rejected_rows, _RootTable
from .results import _TIE, Result
from .tables import _NOT_PLAIN, _from_lists, _Table
from .tables_from_arrow import _ArrowIds, _from_arrow, _needs_front
from .values import _ZERO, _Array, _Refusal


class Batch(Sequence[Result]):
    """Results as arrays: `label_index` points into CLASSES, or is -1; the scores are patterns by classes."""

    def __init__(self, tables: Sequence[_Table], ids: Sequence[Any], settled: dict[int, Result]) -> None:
        if _MEASURED:
            grammars = _grammars()
            tables = [g.measured.table(g, table) if g.measured else table for g, table in zip(grammars, tables)]
        if _REJECTS:
            tables = [_RootTable(*table) for table in tables]
        self._tables, self._ids, self._settled = tables, ids, settled
        with np.errstate(all="ignore"):
            if _SEVERAL:
                unsure = np.zeros(len(ids), bool)
                scores = _MODEL.score_tables(tables, unsure) if tables else np.empty((len(CLASSES), len(ids)))
            else:
                unsure = tables[0].doubtful(_MODEL.grammar) if tables else np.zeros(len(ids), bool)
                scores = _MODEL.score_columns(tables[0], unsure) if tables else np.empty((len(CLASSES), len(ids)))
        if _SEVERAL or _LAZY_ATTRIBUTES:
            settled |= {i: self._answer(i) for i in np.flatnonzero(unsure).tolist() if i not in settled}
        else:
            settled |= {i: self[i] for i in np.flatnonzero(unsure).tolist()}
        scores[:, list(settled)] = np.reshape([result._scores for result in settled.values()], (-1, len(CLASSES))).T
        self.log_likelihood: _Array = np.fmax(scores, _ZERO, out=scores).T
        self.label_index, self._best = np.full(len(ids), -1), np.full(len(ids), -sys.float_info.max)
        for k, prior in _PRIORS:
            np.maximum(self.label_index, (scores[k] + prior > self._best) * (k + 1) - 1, out=self.label_index)
            np.maximum(self._best, scores[k] + (prior + _TIE), out=self._best)
        if _REJECTS or _PYTHON:
            self._withhold()

    @cached_property
    def posterior(self) -> _Array:
        weights = np.exp(self.log_likelihood.T + np.array([[prior] for _, prior in _PRIORS]) - self._best)
        return (weights / np.maximum(weights.sum(axis=0), 0.5)).T

    if _REJECTS or _PYTHON:

        def _withhold(self) -> None:
            """Takes the label from the patterns that are rejected, or on which the grammar's Python raises."""
            engines, first = [_MODEL], 0
            if _SEVERAL:
                engines = _MODEL.engines
            winners = self.label_index.copy()
            for grammar, table in zip((engine.grammar for engine in engines), self._tables):
                rows = np.flatnonzero((first <= winners) & (winners < (first := first + len(grammar.statistics))))
                rejected = None
                if not _PYTHON:
                    won = rows, winners[rows]
                    known = {"posterior": self.posterior[won], "log_likelihood": self.log_likelihood[won]}
                    own = winners[rows] - first + len(grammar.statistics)
                    with np.errstate(all="ignore"):
                        rejected = _rejected_rows(grammar, _FigureColumns(grammar, table, rows, own, **known))
                if rejected is None:
                    self._settled |= {i: self[i] for i in rows.tolist()}
                else:
                    self.label_index[rows[rejected]] = -1
            self.label_index[list(self._settled)] = [
                -1 if r.label is None else r._winner for r in self._settled.values()
            ]
            self.log_likelihood[[i for i, result in self._settled.items() if result._winner < 0]] = _ZERO
            vars(self).pop("posterior", None)

    if _SEVERAL or _LAZY_ATTRIBUTES:

        def _answer(self, i: int, scores: Any = None) -> Result:
            try:
                if _SEVERAL:
                    pattern: Any = [_read(e.grammar, table.record(i)) for e, table in zip(_MODEL.engines, self._tables)]
                else:
                    pattern = _read(_MODEL.grammar, self._tables[0].record(i))
                return Result(pattern, *(_MODEL.score(pattern) if scores is None else (scores.tolist(), None)))
            except ValueError as error:
                return Result.refused("invalid", str(error))
            except _Refusal as refusal:
                return Result.refused(*refusal.args)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, i: Any) -> Any:
        if isinstance(i := range(len(self))[i], range):
            return [self[j] for j in i]
        if _SEVERAL or _LAZY_ATTRIBUTES:
            result = self._settled.get(i) or self._answer(i, self.log_likelihood[i])
        else:
            result = self._settled.get(i) or _answer(self._tables[0].record(i))
        result.id = str(i + 1 if self._ids[i] is None else self._ids[i])
        return result


def _answer(record: Any) -> Result:
    """The result for a record, malformed or not."""
    try:
        if isinstance(record, Mapping):
            return _MODEL.recognize(record.get("symbols"), dict(record))  # type: ignore[no-any-return]
        raise ValueError(f'a record is a mapping, like {{"symbols": ...}}, not {type(record).__name__}')
    except ValueError as error:
        return Result.refused("invalid", str(error))


def _batch(records: list[Any]) -> Batch:
    ids = [record.get("id") if isinstance(record, (dict, Mapping)) else None for record in records]
    if len(records) < _MODEL.fewest_for_columns:
        return Batch([], ids, dict(enumerate(map(_answer, records))))
    if _INPUT and (made := _raw_tables(records)):
        return Batch(made[0], ids, {i: _answer(records[i]) for i in made[1]})
    settled: dict[int, Result] = {}
    if _SEVERAL:
        return Batch([_table_of(engine.grammar, records, settled) for engine in _MODEL.engines], ids, settled)
    else:
        return Batch([_table_of(_MODEL.grammar, records, settled)], ids, settled)


def _arrow_batch(given: Any) -> Batch:
    """For an Arrow or a Polars table. One that is not plain, or whose engine has no columns, is read as records."""
    grammars = _grammars()
    if len(given) >= _MODEL.fewest_for_columns:
        with suppress(*_NOT_PLAIN, ImportError, NotImplementedError):
            table = given.to_arrow() if hasattr(given, "to_arrow") else given
            if _INPUT and any(_needs_front(grammar, table.schema.names) for grammar in grammars):
                raise ValueError  # not plain
            tables, odd = zip(*(_from_arrow(grammar, SYMBOLS, table) for grammar in grammars))
            rows = np.flatnonzero(np.any(odd, axis=0))
            settled = dict(zip(rows.tolist(), map(_answer, table.take(rows).to_pylist() if len(rows) else ())))
            return Batch(tables, _ArrowIds(table), settled)
    return _batch(given.to_dicts() if hasattr(given, "to_dicts") else given.to_pylist())


def _table_of(grammar: _Grammar, records: list[Any], settled: dict[int, Result]) -> _Table:
    """A malformed record is settled, and stands in the table as an empty pattern."""
    with suppress(*_NOT_PLAIN):
        return _from_lists(grammar, [record.get("symbols") for record in records], records)
    strings, values = list[Any]([()] * len(records)), list[Any]([{}] * len(records))
    for i, record in enumerate(records):
        try:
            strings[i], values[i] = _read(grammar, record)
        except _NOT_PLAIN:
            settled[i] = _answer(record)
    return _from_lists(grammar, strings, values)
