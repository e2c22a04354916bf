"""A small finite language: a string leads straight to the code for its derivation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .engine import _Engine, _Score
from .features import _GIVENS, _GUARDS
from .grammar import _Grammar
from .tables import _Table
from .values import _ZERO, _Array, _Pattern


class _Structure(NamedTuple):
    steps: list[str]
    logs: list[float]
    read: Any
    read_columns: Any


class _Finite(_Engine):
    def __init__(self, grammar: _Grammar, table: dict[Any, Any]) -> None:
        self.grammar, self.structures = grammar, dict[Any, _Structure]()
        for symbols, (text, *functions) in table.items():
            logs = [sum(each) for each in zip(*(grammar.weights[s] for s in text.split() if s in grammar.weights))]
            logs = [log if log > _ZERO else _ZERO for log in logs]
            self.structures[tuple(symbols)] = _Structure(text.split(), logs, functions[0], functions[-1])

    def score(self, pattern: _Pattern) -> _Score:
        found = self.structures.get(tuple(pattern[0]))
        scores = found.logs.copy() if found else [_ZERO] * len(self.grammar.statistics)
        values = found and found.read(scores, *pattern[1].values())
        if _GUARDS and values is None:
            scores = [_ZERO] * len(scores)
        return scores, values, True

    def score_columns(self, table: _Table, unsure: _Array) -> _Array:
        scores, lengths = np.full((len(self.grammar.statistics), len(unsure)), _ZERO), np.diff(table.offsets)
        for symbols, found in self.structures.items():
            rows = np.flatnonzero(lengths == len(symbols))
            starts = table.offsets[rows]
            for i, symbol in enumerate(symbols):
                matches = table.codes[i:].take(starts) == table.vocabulary.index(symbol)
                rows, starts = (rows, starts) if matches.all() else (rows[matches], starts[matches])
            if found.read_columns is None:
                unsure[rows] = True
            elif len(rows):
                inputs = [
                    [column[i:].take(starts, 0).T for i in range(len(symbols))] for column in table.columns.values()
                ]
                if _GIVENS:
                    inputs += [column[rows].T for column in table.givens.values()]
                found.read_columns(logs := found.logs.copy(), *inputs)
                for row, log in zip(scores, logs):
                    row[rows] = log
        return scores

    def derive(self, pattern: _Pattern, k: int | None) -> Sequence[str]:
        symbols, position = tuple(pattern[0]), 0
        if symbols in self.structures:
            return self.structures[symbols].steps
        while position < len(symbols) and any(s[: position + 1] == symbols[: position + 1] for s in self.structures):
            position += 1
        near = [string for string in self.structures if string[:position] == symbols[:position]]
        raise self.stuck(
            symbols,
            position,
            [
                [s for s in self.structures[string].steps if s in self.grammar.terminals][position]
                for string in near
                if string[position:]
            ],
            symbols[:position] in near,
        )
