# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A small finite language: a string leads straight to the code for its derivation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from itertools import chain, product, takewhile
from operator import and_, eq, itemgetter
from typing import Any

from ..core.grammar import Grammar
from ..core.values import LOG_ZERO, UNDEFINED_ERRORS, Array, Pattern
from ..numerics.arrays import np
from .base import Engine, PlainScore, Score


class Finite(Engine):
    """A structure is the steps of a derivation, their logs, the code for one pattern, and the code for columns."""

    inlines_attributes = True

    def __init__(self, grammar: Grammar, table: dict[Any, Any]) -> None:
        self.noted = grammar.attributes
        self.grammar, self.structures, self.quick = grammar, dict[Any, Any](), dict[Any, Any]()
        for (key, functions), steps in zip(table.items(), _all_steps(grammar, next(iter(grammar.rules)))):
            logs = [max(LOG_ZERO, sum(x)) for x in zip(*(grammar.weights[s] for s in steps if s in grammar.weights))]
            self.structures[tuple(key)] = steps, logs, functions[0], functions[-1]
            if grammar.has_plain_records and not grammar.givens:
                if any((grammar.read[n].intersection(key) - needy for n, needy in grammar.required.items())):
                    continue  # a value that may be missing takes the careful way
                if grammar.has_long_symbols:
                    key = tuple(key)  # a string would be one symbol
                checks = [(name, _picker(key, needy)) for name, needy in grammar.required.items()]
                self.quick[key] = self.quick[tuple(key)] = checks, len(key), logs, functions[0]

    def score_plain(self, symbols: Any, values: dict[str, Any]) -> PlainScore | None:
        try:
            checks, size, logs, read = self.quick[key := symbols if type(symbols) is str else tuple(symbols)]
            for name, needed in checks:
                total = sum(needed(column := values[name] + []), 0.0)
                if len(column) != size or type(total) is not float or total - total:
                    raise TypeError
                values[name] = column
            found = read(scores := logs.copy(), values)
            return (key, values), [LOG_ZERO] * len(logs) if found is None else scores, found
        except UNDEFINED_ERRORS:
            return None

    def score(self, pattern: Pattern) -> Score:
        if not (found := self.structures.get(tuple(pattern[0]))):
            return [LOG_ZERO] * len(self.grammar.statistics), None, True
        values = found[2](scores := found[1].copy(), pattern[1])
        return [LOG_ZERO] * len(scores) if values is None else scores, values, True

    def score_columns(self, table: Any, unsure: Array) -> Array:
        scores, lengths = np.full((len(self.grammar.statistics), len(unsure)), LOG_ZERO), np.diff(table.offsets)
        for symbols, (_, logs, _, read) in self.structures.items():
            key = np.array([table.vocabulary.index(symbol) for symbol in symbols], table.codes.dtype)
            # Several codes go in one comparison.
            key, alike = key.view(f"u{math.gcd(key.nbytes, 8)}"), np.flatnonzero(lengths == len(symbols))
            for rows in filter(len, np.array_split(alike, len(alike) // 4000 + 1)):
                if read is None or not symbols:
                    unsure[rows] = True
                    continue
                words = _windows(table.codes, symbols, table.offsets[rows]).view(key.dtype).T
                rows = rows[reduce(and_, map(eq, words, key))]
                values = {name: _windows(c, symbols, table.offsets[rows]).T for name, c in table.columns.items()}
                values |= {name: column[rows].T for name, column in table.givens.items()}
                # A table may want the root's attributes.
                getattr(table, "note", lambda *_: 0)(rows, zip(self.grammar.attributes, read(found := logs[:], values)))
                for row, log in zip(scores, found):
                    row[rows] = log
        return scores

    def derive(self, pattern: Pattern, k: int | None) -> Any:
        if (symbols := tuple(pattern.symbols)) in self.structures:
            return self.structures[symbols][0]
        size = max(_shared_length(symbols, string) for string in self.structures)
        near = [steps for string, (steps, *_) in self.structures.items() if string[:size] == symbols[:size]]
        terminals = [t for steps in near for t in [s for s in steps if s in self.grammar.terminals][size : size + 1]]
        raise self.stuck(symbols, size, terminals, symbols[:size] in self.structures)


def _all_steps(grammar: Grammar, symbol: str) -> list[list[str]]:
    ways = [(name, grammar.productions[name].symbols) for name in grammar.rules.get(symbol, ())]
    found = [[*chain(*p), name] for name, items in ways for p in product(*(_all_steps(grammar, s) for s in items))]
    return found or [[symbol]] * len(grammar.terminals[symbol][0])  # once for each symbol that a terminal matches


def _shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _picker(symbols: Any, needy: set[Any]) -> Any:
    """Takes from a column the values that are needed, as a sequence however few they are."""
    places = [i for i, symbol in enumerate(symbols) if symbol in needy]
    return itemgetter(*places) if len(places) > 1 else itemgetter(slice(sum(places), sum(places) + len(places)))


def _windows(column: Array, symbols: Any, starts: Array) -> Array:
    """The values of each pattern, as a row. Taken as one item of bytes, a row is copied at once."""
    if column.dtype == object or column.ndim > 1:
        return np.lib.stride_tricks.sliding_window_view(column, len(symbols), axis=0)[starts]
    rows = np.ndarray(len(column) - len(symbols) + 1, f"V{len(symbols) * column.itemsize}", column, 0, column.strides)
    return rows[starts].view(column.dtype).reshape(-1, len(symbols))
