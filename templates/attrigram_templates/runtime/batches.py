"""The decisions for many patterns."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .columns import _fill_column
from .features import _GIVENS, _MODEL, _PRIORS, _PYTHON, _REJECTS, _SEVERAL, _SURPRISE, CLASSES
from .records import _identifier, _read
from .rejections import _rejected_rows, _surprise
from .results import _TIE, Result
from .tables import _Table, _tabulate
from .values import _ZERO, _Array, _Refusal


class Batch(Sequence[Result]):
    """Results as arrays: `label_index` points into CLASSES, or is -1; the scores are patterns by classes."""

    def __init__(self, tables: Sequence[_Table], ids: Sequence[Any], settled: dict[int, Result]) -> None:
        self._tables, self._ids, self._settled = tables, ids, settled
        scores = np.empty((len(CLASSES), len(ids)))
        if tables:
            unsure = np.zeros(len(ids), bool)
            with np.errstate(all="ignore"):
                if _SEVERAL:
                    scores = _MODEL.score_tables(tables, unsure)
                else:
                    unsure |= tables[0].doubtful(_MODEL.grammar)
                    scores = np.fmax(_MODEL.score_columns(tables[0], unsure), _ZERO)
            settled |= {i: self._answer(i, None) for i in np.flatnonzero(unsure).tolist() if i not in settled}
        if settled:
            scores[:, list(settled)] = np.fmax([result._scores for result in settled.values()], _ZERO).T
        self.log_likelihood: _Array = scores.T
        self.label_index: _Array = np.full(len(ids), -1)
        best = np.full(len(ids), _ZERO)
        for k, prior in _PRIORS:
            wins = (total := scores[k] + prior) > best
            best, self.label_index = np.where(wins, total + _TIE, best), np.where(wins, k, self.label_index)
        self._best = np.where(self.label_index < 0, 0.0, best)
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
                    figures = {
                        "posterior()": self.posterior[rows, winners[rows]],
                        "log_likelihood()": self.log_likelihood[rows, winners[rows]],
                        "tokens()": np.diff(table.offsets)[rows] * 1.0,
                    }
                    if _SURPRISE and "surprise()" in grammar.statistics[0]:
                        own = (winners[rows] - first + len(grammar.statistics)).tolist()
                        each = zip(own, figures["log_likelihood()"].tolist(), figures["tokens()"].tolist())
                        figures["surprise()"] = np.array([_surprise(grammar, *row) for row in each])
                    if _GIVENS:
                        for name, (_, default) in grammar.givens.items():
                            column = table.givens[name][rows].T
                            figures[f"given {name}"] = column if default is None else _fill_column(column, default)
                    with np.errstate(all="ignore"):
                        rejected = _rejected_rows(grammar, figures, len(rows))
                if rejected is None:
                    self._settled |= {i: self[i] for i in rows.tolist()}
                else:
                    self.label_index[rows[rejected]] = -1
            self.label_index[[i for i, result in self._settled.items() if result.label is None]] = -1
            self.log_likelihood[[i for i, result in self._settled.items() if result._winner < 0]] = _ZERO
            vars(self).pop("posterior", None)

    def _answer(self, i: int, scores: list[float] | None) -> Result:
        def answer() -> Result:
            if _SEVERAL:
                pattern = [
                    _read(engine.grammar, table.record(i)) for engine, table in zip(_MODEL.engines, self._tables)
                ]
            else:
                pattern = _read(_MODEL.grammar, self._tables[0].record(i))  # type: ignore[assignment]
            return Result(pattern, *(_MODEL.score(pattern) if scores is None else (scores, None)))

        return _guarded(answer)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, i: Any) -> Any:
        i = range(len(self))[i]
        if isinstance(i, range):
            return [self[j] for j in i]
        result = self._settled.get(i) or self._answer(i, self.log_likelihood[i].tolist())
        result.id = _identifier(self._ids[i], i + 1)
        return result


def _guarded(answer: Callable[..., Result], *arguments: Any) -> Result:
    try:
        return answer(*arguments)
    except ValueError as error:
        return Result.refused("invalid", str(error))
    except _Refusal as refusal:
        return Result.refused(*refusal.args)


def _answer(record: Any) -> Result:
    """The result for a record, malformed or not."""
    if isinstance(record, dict):
        return _guarded(_MODEL.recognize, record.get("symbols"), record.copy())
    return Result.refused("invalid", f'a record is a dict, like {{"symbols": ...}}, not {type(record).__name__}')


def _batch(records: list[Any]) -> Batch:
    ids = [record.get("id") if isinstance(record, dict) else None for record in records]
    if len(records) < _MODEL.fewest_for_columns:
        return Batch([], ids, dict(enumerate(map(_answer, records))))
    engines, tables, settled = [_MODEL], [], {}
    if _SEVERAL:
        engines = _MODEL.engines
    for engine in engines:
        try:
            tables.append(_tabulate(engine.grammar, [(record.get("symbols"), record) for record in records]))
        except (AttributeError, OverflowError, TypeError, ValueError):
            patterns: list[Any] = []
            for i, record in enumerate(records):
                try:
                    patterns.append(_read(engine.grammar, record))
                except ValueError:
                    patterns.append(((), {}))
                    settled[i] = _answer(record)
            tables.append(_tabulate(engine.grammar, patterns))
    return Batch(tables, ids, settled)
