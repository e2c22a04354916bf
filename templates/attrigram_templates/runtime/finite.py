"""A small finite language: a string leads straight to the code for its derivation."""

import math
from functools import reduce
from itertools import chain, product
from operator import and_, eq, itemgetter
from os.path import commonprefix
from typing import Any

import numpy as np

from .engine import _Engine, _Score
from .features import _FACTORS, _GIVENS, _GUARDS, _IDS, _LONG_SYMBOLS, _PYTHON, _SEVERAL, _VECTORS
from .grammar import _Grammar
from .results import Result
from .values import _UNDEFINED, _ZERO, _Array, _Pattern


class _Finite(_Engine):
    """A structure is the steps of a derivation, their logs, the code for one pattern, and the code for columns."""

    def __init__(self, grammar: _Grammar, table: dict[Any, Any]) -> None:
        self.grammar, self.structures, self.quick = grammar, dict[Any, Any](), dict[Any, Any]()
        for (key, functions), steps in zip(table.items(), _all_steps(grammar, next(iter(grammar.rules)))):
            logs = [max(_ZERO, sum(x)) for x in zip(*(grammar.weights[s] for s in steps if s in grammar.weights))]
            self.structures[tuple(key)] = steps, logs, functions[0], functions[-1]
            if not (_SEVERAL or _VECTORS or _IDS or _GIVENS or _PYTHON):
                if _FACTORS and any(grammar.read[n].intersection(key) - needy for n, needy in grammar.required.items()):
                    continue  # a value that may be missing takes the careful way
                if _LONG_SYMBOLS and grammar.has_long_symbols:
                    key = tuple(key)  # a string would be one symbol
                checks = [(name, _picker(key, needy)) for name, needy in grammar.required.items()]
                self.quick[key] = self.quick[tuple(key)] = checks, len(key), logs, functions[0]

    if not (_SEVERAL or _VECTORS or _IDS or _GIVENS or _PYTHON):

        def recognize(self, symbols: Any, values: dict[str, Any]) -> Result:
            """Tries the call as it is. Whatever is not plain goes the careful way."""
            try:
                checks, size, logs, read = self.quick[key := symbols if type(symbols) is str else tuple(symbols)]
                for name, needed in checks:
                    total = sum(needed(column := values[name] + []), 0.0)
                    if len(column) != size or type(total) is not float or total - total:
                        raise TypeError
                    values[name] = column
                if _GUARDS:
                    found = read(scores := logs.copy(), values)
                    return Result((key, values), [_ZERO] * len(logs) if found is None else scores, found)
                else:
                    return Result((key, values), scores := logs.copy(), read(scores, values))
            except _UNDEFINED:
                return super().recognize(symbols, values)

    def score(self, pattern: _Pattern) -> _Score:
        if not (found := self.structures.get(tuple(pattern[0]))):
            return [_ZERO] * len(self.grammar.statistics), None, True
        if _GUARDS:
            values = found[2](scores := found[1].copy(), pattern[1])
            return [_ZERO] * len(scores) if values is None else scores, values, True
        else:
            return (scores := found[1].copy()), found[2](scores, pattern[1]), True

    def score_columns(self, table: Any, unsure: _Array) -> _Array:
        scores, lengths = np.full((len(self.grammar.statistics), len(unsure)), _ZERO), np.diff(table.offsets)
        for symbols, (_, logs, _, read) in self.structures.items():
            key = np.array([table.vocabulary.index(symbol) for symbol in symbols], table.codes.dtype)
            # Several codes go in one comparison.
            key, alike = key.view(f"u{math.gcd(key.nbytes, 8)}"), np.flatnonzero(lengths == len(symbols))
            for rows in filter(len, np.array_split(alike, len(alike) // 4000 + 1)):
                if _FACTORS and (read is None or not symbols):
                    unsure[rows] = True
                    continue
                words = _windows(table.codes, symbols, table.offsets[rows]).view(key.dtype).T
                rows = rows[reduce(and_, map(eq, words, key))]
                values = {name: _windows(c, symbols, table.offsets[rows]).T for name, c in table.columns.items()}
                if _GIVENS:
                    values |= {name: column[rows].T for name, column in table.givens.items()}
                # A table may want the root's attributes.
                getattr(table, "note", lambda *_: 0)(rows, zip(self.grammar.attributes, read(found := logs[:], values)))
                for row, log in zip(scores, found):
                    row[rows] = log
        return scores

    def derive(self, pattern: _Pattern, k: int | None) -> Any:
        if (symbols := tuple(pattern[0])) in self.structures:
            return self.structures[symbols][0]
        size = max(len(commonprefix([symbols, string])) for string in self.structures)
        near = [steps for string, (steps, *_) in self.structures.items() if string[:size] == symbols[:size]]
        terminals = [t for steps in near for t in [s for s in steps if s in self.grammar.terminals][size : size + 1]]
        raise self.stuck(symbols, size, terminals, symbols[:size] in self.structures)


def _all_steps(grammar: _Grammar, symbol: str) -> list[list[str]]:
    ways = [(name, grammar.productions[name].symbols) for name in grammar.rules.get(symbol, ())]
    found = [[*chain(*p), name] for name, items in ways for p in product(*(_all_steps(grammar, s) for s in items))]
    return found or [[symbol]] * len(grammar.terminals[symbol][0])  # once for each symbol that a terminal matches


def _picker(symbols: Any, needy: set[Any]) -> Any:
    """Takes from a column the values that are needed, as a sequence however few they are."""
    places = [i for i, symbol in enumerate(symbols) if symbol in needy]
    return itemgetter(*places) if len(places) > 1 else itemgetter(slice(sum(places), sum(places) + len(places)))


def _windows(column: _Array, symbols: Any, starts: _Array) -> _Array:
    """The values of each pattern, as a row. Taken as one item of bytes, a row is copied at once."""
    if (_IDS or _VECTORS) and (column.dtype == object or column.ndim > 1):
        return np.lib.stride_tricks.sliding_window_view(column, len(symbols), axis=0)[starts]
    rows = np.ndarray(len(column) - len(symbols) + 1, f"V{len(symbols) * column.itemsize}", column, 0, column.strides)
    return rows[starts].view(column.dtype).reshape(-1, len(symbols))
