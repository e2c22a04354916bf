# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What each token weighs in each cell of a trellis. Arrays are classes by cells by tokens."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ...batch.columns import token_logs
from ...batch.table import Table
from ...core.grammar import Grammar
from ...core.steps import INSERTED, Edit, edit_step
from ...core.values import LOG_ZERO, Symbol
from ...densities.normal_bank import NORMAL_FAMILIES, Normals
from ...flags import HAS_ERRORS, HAS_NORMAL_TOKENS
from ...numerics.arrays import Floats, Integers, np


class Emissions:
    """A token's weight has a part that depends on its symbol alone, and the densities of its attributes.

    Each part is a list: for a token that is kept; and with `errors`, for one that is substituted or inserted.
    """

    def __init__(self, grammar: Grammar, cells: list[list[str]]) -> None:
        self.grammar = grammar
        self.terminals = {name: i for i, name in enumerate(dict.fromkeys(name for row in cells for name in row))}
        self.rows = np.array([[self.terminals[name] for name in row] for row in cells]), np.arange(len(cells))[:, None]
        sites = {name: site for name, site in grammar.sites.items() if site.owner in self.terminals}
        self.on_symbols = [name for name, site in sites.items() if site.attributes == ["symbol"] and not site.when]
        self.others = {name: site for name, site in sites.items() if name not in self.on_symbols}
        self.has_densities = bool(self.others) or INSERTED in grammar.sites_of
        self.substitutes = False
        if HAS_ERRORS and grammar.has_errors:
            self.substitutes = "substitute" in grammar.channels.allowed
        if HAS_NORMAL_TOKENS:
            self.normals = [] if self.substitutes else self._gather_normals(cells)

    if HAS_NORMAL_TOKENS:

        def _gather_normals(self, cells: list[list[str]]) -> list[tuple[tuple[str, ...], Normals]]:
            """Takes the normals on the same attributes out of `others`, to be scored in one product."""
            groups: dict[tuple[str, ...], list[str]] = {}
            for name, site in self.others.items():
                families = {part[1] for each in self.grammar.statistics for part in each.get(name) or ()}
                if not site.when and not any(site.gaps) and families.issubset(NORMAL_FAMILIES):
                    groups.setdefault(tuple(site.attributes), []).append(name)
            found = []
            for attributes, names in groups.items():
                members = {
                    (k, self.others[name].owner): (each[name], each.get(f"{name} power") or 1)
                    for name in names
                    for k, each in enumerate(self.grammar.statistics)
                    if each.get(name)
                }
                rows = [members.get((k, terminal)) for k, row in enumerate(cells) for terminal in row]
                if any(rows):
                    found.append((attributes, Normals(rows)))
                for name in names:
                    del self.others[name]
            return found

    def by_symbol(self, vocabulary: Sequence[Symbol]) -> list[Floats]:
        if HAS_ERRORS and self.grammar.has_errors:
            inserted = np.transpose([self.grammar.channels.logs("insert", "", symbol) for symbol in vocabulary])
            return [self._by_symbol(vocabulary, ""), self._by_symbol(vocabulary, "substitute"), inserted[:, None]]
        return [self._by_symbol(vocabulary, "")]

    def _by_symbol(self, vocabulary: Sequence[Symbol], edit: Edit) -> Floats:
        """Where a symbol matches, or for an edit where it does not."""
        grammar = self.grammar
        logs = np.full((len(self.terminals), len(grammar.statistics), len(vocabulary)), 0.0 if edit else LOG_ZERO)
        for code, symbol in enumerate(vocabulary):
            names = grammar.matching.get(symbol, grammar.others)
            matching = [self.terminals[name] for name in names if name in self.terminals]
            logs[matching, :, code] = LOG_ZERO if edit else 0.0
        if HAS_ERRORS and grammar.has_errors:
            for name, i in self.terminals.items():
                logs[i] += np.transpose([grammar.channels.logs(edit, name, symbol) for symbol in vocabulary])
        for name in () if edit else self.on_symbols:
            own = logs[self.terminals[grammar.sites[name].owner]]
            for k, density in grammar.densities[name]:
                own[k] += [density(np.nan if symbol is None else symbol) for symbol in vocabulary]
        by_cell: Floats = logs[self.rows]
        return by_cell

    def densities(self, table: Table, index: Integers) -> list[Floats]:
        kept = self._densities(table, index, substituted=False)
        if HAS_ERRORS and self.grammar.has_errors:
            inserted = token_logs(self.grammar, table, INSERTED, index, self.grammar.sites_of.get(INSERTED, ()))
            never = np.full((len(inserted), 1, len(index)), LOG_ZERO)
            substituted = self._densities(table, index, substituted=True) if self.substitutes else never
            return [kept, substituted, inserted[:, None]]
        return [kept]

    def _densities(self, table: Table, index: Integers, substituted: bool) -> Floats:
        parts: list[Floats] = []
        if HAS_NORMAL_TOKENS:
            for attributes, normals in self.normals:
                x = np.concatenate([table.columns[name][index].reshape(len(index), -1).T for name in attributes])
                parts.append(normals.logs(x).reshape(*self.rows[0].shape, -1))
        if self.others or not parts:
            logs = []
            for terminal in self.terminals:
                sites = [name for name in self.grammar.sites_of.get(terminal, ()) if name in self.others]
                logs.append(token_logs(self.grammar, table, terminal, index, sites, substituted))
            parts.append(np.array(logs)[self.rows])
        for part in parts[1:]:
            parts[0] += part
        return parts[0]


class Reads:
    """The ways to take a token with some terminals, for the arcs of an `EditGraph`. `rows` numbers their steps."""

    def __init__(self, grammar: Grammar, terminals: Sequence[str]) -> None:
        steps = list(terminals) or [next(iter(grammar.terminals), "")]
        self.emissions = Emissions(grammar, [steps] * len(grammar.statistics))
        if grammar.has_errors:
            steps = [*steps, *(edit_step("substitute", name) for name in steps), INSERTED]
        self.rows = {step: row for row, step in enumerate(steps)}
        self._by_symbol = lru_cache(4)(self.emissions.by_symbol)

    def logs(self, table: Table, index: Integers) -> Floats:
        """Classes by rows by tokens. An undefined density is NaN."""
        codes = table.codes[index]
        parts = [logs.take(codes, axis=2) for logs in self._by_symbol(tuple(table.vocabulary))]
        if self.emissions.has_densities:
            for part, densities in zip(parts, self.emissions.densities(table, index)):
                part += densities
        return np.concatenate(parts, axis=1) if parts[1:] else parts[0]
