# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What tokens weigh under many terminals that score the same features: one look-up for each feature of a token."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from ..batch.table import Table
from ..core.grammar import Grammar
from ..core.values import LOG_ZERO, Pattern, Symbol
from ..densities.families import Key, Mixture
from ..engines.trellis.emissions import Emissions
from ..features.coded import CodedColumns
from ..features.memo import SymbolMemo
from ..flags import HAS_FEATURES, HAS_NORMAL_TOKENS
from ..numerics.arrays import Floats, Integers, np

_TABLE_BLOCK = 30_000  # weights that are summed at once, so that they stay in the cache
_MOST_TABLE_ENTRIES = 40_000_000  # for one feature; a larger one is scored terminal by terminal


class _Categorical(NamedTuple):
    """One terminal's density on a feature."""

    site: str
    table: Mapping[Key, float]
    other: float
    power: float
    may_lack: bool


class _FeatureRows(NamedTuple):
    name: str
    rows: dict[Hashable, int]  # of each listed value, and under None that of a missing one
    other: int


def _categoricals(grammar: Grammar, terminals: Sequence[str]) -> dict[str, dict[str, _Categorical]]:
    """By feature and terminal, for the grammar's first class."""
    statistics = grammar.statistics[0]
    found: dict[str, dict[str, _Categorical]] = {}
    for terminal in dict.fromkeys(terminals):
        for name in grammar.sites_of.get(terminal, ()):
            site = grammar.sites[name]
            mixture: Mixture = statistics.get(name) or ()
            if not site.when and len(site.attributes) == 1 and [family for _, family, _ in mixture] == ["categorical"]:
                given = mixture[0][2]
                power = statistics.get(f"{name} power") or 1
                density = _Categorical(name, given["table"], given.get("other", 0), power, any(site.gaps))
                found.setdefault(site.attributes[0], {}).setdefault(terminal, density)
    return found


class TableEmissions:
    """For a grammar of one class without `errors`. Arrays are tokens by the given terminals, which may repeat."""

    def __init__(self, grammar: Grammar, terminals: Sequence[str]) -> None:
        self.grammar = grammar
        self.terminals = terminals
        self.features: list[_FeatureRows] = []
        self.rest = Emissions(grammar, [list(terminals)])
        blocks = [np.zeros((0, len(terminals)))]
        for feature, densities in _categoricals(grammar, terminals).items():
            values = dict.fromkeys(value for each in densities.values() for value in each.table)
            if len(values) * len(terminals) <= _MOST_TABLE_ENTRIES:
                rows: dict[Hashable, int] = {value: row for row, value in enumerate([*values, None])}
                start = sum(map(len, blocks))
                blocks.append(self._block(rows, densities))
                shifted = {value: start + row for value, row in rows.items()}
                self.features.append(_FeatureRows(feature, shifted, start + len(rows)))
                self._take_over({each.site for each in densities.values()})
        self.logs = np.concatenate(blocks)
        self.rest.others = {name: site for name, site in self.rest.others.items() if grammar.statistics[0].get(name)}
        self.has_rest = bool(self.rest.others)
        if HAS_NORMAL_TOKENS:
            self.has_rest |= bool(self.rest.normals)
        self.reads_symbols = bool(self.rest.on_symbols) or not set(terminals) <= set(grammar.anything)
        self.matches = lru_cache(1024)(self._matches)
        self.by_symbol = SymbolMemo(self._of_symbol)
        self.by_code = lru_cache(2)(self._by_code)

    def _take_over(self, sites: set[str]) -> None:
        self.rest.on_symbols = [name for name in self.rest.on_symbols if name not in sites]
        self.rest.others = {name: site for name, site in self.rest.others.items() if name not in sites}

    def _block(self, rows: Mapping[Hashable, int], densities: Mapping[str, _Categorical]) -> Floats:
        """Its last two rows are for a missing value, and for any other."""
        shares = np.ones((len(self.terminals), len(rows) + 1))
        powers = np.ones(len(self.terminals))
        for column, terminal in enumerate(self.terminals):
            if density := densities.get(terminal):
                shares[column] = density.other
                shares[column, list(map(rows.__getitem__, density.table))] = list(density.table.values())
                shares[column, rows[None]] = density.may_lack
                powers[column] = density.power
        with np.errstate(divide="ignore"):
            logs: Floats = np.ascontiguousarray(np.log(shares).T * powers)
        return logs

    def _of_symbol(self, symbol: Symbol) -> Floats:
        if self.rest.on_symbols:
            return self.rest.by_symbol([symbol])[0][0, :, 0]
        return self.matches(tuple(self.grammar.matching.get(symbol, self.grammar.others)))

    def _matches(self, names: tuple[str, ...]) -> Floats:
        return np.array([0.0 if name in names else LOG_ZERO for name in self.terminals])

    def _by_code(self, vocabulary: tuple[Symbol, ...]) -> Floats:
        return np.array(list(map(self.by_symbol.__getitem__, vocabulary))).reshape(-1, len(self.terminals))

    def of_pattern(self, pattern: Pattern) -> Floats:
        """Only where there is no rest."""
        symbols, values = pattern
        rows: list[int] = []
        for name, listed, other in self.features:
            rows += map(listed.get, symbols if name == "symbol" else values[name], repeat(other))
        shape = len(self.features), len(symbols), len(self.terminals)
        logs: Floats = np.add.reduce(self.logs.take(rows, 0).reshape(shape))
        if self.reads_symbols:
            logs += list(map(self.by_symbol.__getitem__, symbols))
        return logs

    def rows_of(self, table: Table, index: Integers | slice) -> Integers:
        """Features by tokens. Only some tokens are looked up."""
        found = np.empty((len(self.features), len(table.codes)), np.intp)
        coded = {"symbol": (np.array(table.vocabulary, object), table.codes)}
        if HAS_FEATURES and isinstance(table.columns, CodedColumns):
            coded = table.columns.coded | coded
        for (name, listed, other), own in zip(self.features, found):
            cells, codes = coded.get(name) or (table.columns[name][index], None)
            rows = np.fromiter(map(listed.get, cells.tolist(), repeat(other)), np.intp, len(cells))
            unlisted = np.flatnonzero(rows == other)
            rows[unlisted[cells[unlisted] != cells[unlisted]]] = listed[None]
            own[index] = rows if codes is None else rows[codes[index]]
        return found

    def of_tokens(self, table: Table, index: Integers, rows: Integers | None = None) -> Floats:
        """`rows` are those of `rows_of`, if they are known."""
        rows = self.rows_of(table, index) if rows is None else rows
        logs = np.zeros((len(index), len(self.terminals)))
        by_code = self.by_code(tuple(table.vocabulary)) if self.reads_symbols else None
        step = math.ceil(_TABLE_BLOCK / len(self.terminals))
        for start in range(0, len(index), step):
            some = index[start : start + step]
            own = logs[start : start + step]
            for each in rows:
                own += self.logs.take(each[some], 0)
            if by_code is not None:
                own += by_code.take(table.codes[some], 0)
            if self.has_rest:
                own += self.rest.densities(table, some)[0][0].T
                np.fmax(own, LOG_ZERO, out=own)
        return logs
