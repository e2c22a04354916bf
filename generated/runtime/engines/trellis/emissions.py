# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What each token weighs in each cell of a trellis. Arrays are classes by cells by tokens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...batch.columns import token_logs
from ...batch.table import Table
from ...core.channel import INSERTED
from ...core.grammar import Grammar
from ...core.values import LOG_ZERO, Array
from ...densities.normal_bank import NORMAL_FAMILIES, Normals
from ...flags import HAS_ERRORS, HAS_NORMAL_TOKENS
from ...numerics.arrays import np


class Emissions:
    """A token's weight has a part that depends on its symbol alone, and the densities of its attributes."""

    def __init__(self, grammar: Grammar, cells: list[list[str]]) -> None:
        self.grammar, self.names = grammar, list(dict.fromkeys(terminal for row in cells for terminal in row))
        number = {name: i for i, name in enumerate(self.names)}
        self.rows = (np.array([[number[name] for name in row] for row in cells]), np.arange(len(cells))[:, None])
        sites = {name: site for name, site in grammar.sites.items() if site.owner in number}
        self.on_symbols = [name for name, site in sites.items() if site.attributes == ["symbol"] and not site.when]
        self.others = {name: site for name, site in sites.items() if name not in self.on_symbols}
        self.has_densities = bool(self.others)
        if HAS_ERRORS and grammar.has_errors:
            self.has_densities |= INSERTED in grammar.sites_of
        if HAS_NORMAL_TOKENS:
            self.normals = self._gather_normals(cells)

    if HAS_NORMAL_TOKENS:

        def _gather_normals(self, cells: list[list[str]]) -> list[tuple[tuple[str, ...], Normals]]:
            groups: dict[tuple[str, ...], list[str]] = {}
            for name, site in self.others.items():
                families = {part[1] for each in self.grammar.statistics for part in each.get(name) or ()}
                if any(site.gaps):
                    continue
                if HAS_ERRORS and "substitute" in self.grammar.channels.allowed:
                    continue
                if not site.when and families.issubset(NORMAL_FAMILIES):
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
                found += [(attributes, Normals(rows))] if any(rows) else []
                self.others = {name: site for name, site in self.others.items() if name not in names}
            return found

    def by_symbol(self, vocabulary: Sequence[Any], edit: str = "") -> Array:
        """The logs for each symbol of a vocabulary: where it matches, or for an `edit` where it does not."""
        grammar, number = self.grammar, {name: i for i, name in enumerate(self.names)}
        logs = np.full((len(self.names), len(grammar.statistics), len(vocabulary)), 0.0 if edit else LOG_ZERO)
        for code, symbol in enumerate(vocabulary):
            matching = [number[name] for name in grammar.matching.get(symbol, grammar.others) if name in number]
            logs[matching, :, code] = LOG_ZERO if edit else 0.0
        if HAS_ERRORS and grammar.has_errors:
            for i, name in enumerate(self.names):
                logs[i] += np.transpose([grammar.channels.logs(edit, name, symbol) for symbol in vocabulary])
        for name in () if edit else self.on_symbols:
            for k, density in grammar.densities[name]:
                logs[number[grammar.sites[name].owner], k] += [density(np.nan if s is None else s) for s in vocabulary]
        return logs[self.rows]

    def densities(self, table: Table, index: Array, substituted: bool = False) -> Array:
        parts = list[Array]()
        if HAS_NORMAL_TOKENS:
            for attributes, normals in self.normals:
                x = np.concatenate([table.columns[name][index].reshape(len(index), -1).T for name in attributes])
                parts.append(normals.logs(x).reshape(*self.rows[0].shape, -1))
        if self.others or not parts:
            sites = [[name for name in self.grammar.sites_of.get(t, ()) if name in self.others] for t in self.names]
            logs = [
                token_logs(self.grammar, table, t, index, names, substituted) for t, names in zip(self.names, sites)
            ]
            parts.append(np.array(logs)[self.rows])
        for part in parts[1:]:
            parts[0] += part
        return parts[0]
