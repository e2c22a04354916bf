"""What each token weighs in each cell of a trellis. Arrays are classes by cells by tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .channel import _INSERTED
from .columns import _token_logs
from .densities import _LOG_TAU, _moments
from .features import _ERRORS, _GAPS, _NORMAL_TOKENS
from .grammar import _Grammar
from .tables import _Table
from .values import _ZERO, _Array, _log

_NORMALS = ("normal", "normal_pair", "normal_vector", "nlse", "wlse", "ulse")


class _Normals:
    """All the normal densities on one tuple of attributes, as one product of matrices with the tokens' monomials."""

    def __init__(
        self, attributes: Sequence[str], members: dict[tuple[int, str], tuple[Any, float]], cells: Any
    ) -> None:
        """`members` has the components and the power by class and terminal; `cells` names each cell's terminal."""
        self.attributes = attributes
        parts = [(key, layer, part) for key, (each, _) in members.items() for layer, part in enumerate(each)]
        moments = [_moments(p["mean"]) if family == "ulse" else _moments(**p) for _, _, (_, family, p) in parts]
        means, covs = np.array([mean for mean, _ in moments], float), np.array([cov for _, cov in moments], float)
        self.centre = means.mean(axis=0)
        means, precisions, size = means - self.centre, np.linalg.inv(covs), means.shape[1]
        # Expanding the square cancels digits when a mean is very many deviations from the centre.
        self.is_exact = np.einsum("pi,pij,pj->p", abs(means), abs(precisions), abs(means)).max() < 1e5
        self.is_exact &= np.einsum("pii,pii->pi", precisions, covs).max() < 1e4
        self.pairs = np.nonzero(np.triu(precisions.any(axis=0)))
        linear = np.einsum("pij,pj->pi", precisions, means)
        squares = precisions[:, self.pairs[0], self.pairs[1]] * np.where(self.pairs[0] == self.pairs[1], -0.5, -1)
        peaks = -0.5 * np.linalg.slogdet(covs)[1]
        rows = np.column_stack([-0.5 * (linear * means).sum(axis=1), linear, squares])
        index = {key: i for i, key in enumerate(members, 1)}
        table = np.zeros((max(layer for _, layer, _ in parts) + 1, len(members) + 1, rows.shape[1]))
        table[1:, :, 0] = -1e300
        for (key, layer, (weight, family, _)), row, peak in zip(parts, rows, peaks):
            row[0] += {"nlse": peak, "wlse": 0, "ulse": 0}.get(family, peak - size * _LOG_TAU / 2)
            row[0] += max(_log(weight / sum(part[0] for part in members[key][0])), -1e300)
            table[layer, index[key]] = row
        rank = np.array([index.get((k, terminal), 0) for k, row in enumerate(cells) for terminal in row])
        self.table, self.scored = table[:, rank], rank[:, None] > 0
        self.powers = np.array([1, *(power for _, power in members.values())])[rank, None]

    def logs(self, table: _Table, index: _Array) -> _Array:
        x = np.vstack([table.columns[name][index].T for name in self.attributes]) - self.centre[:, None]
        undefined = ~(abs(x) < 1e100).all(axis=0)
        x[:, undefined] = 0
        layers = self.table @ np.vstack([np.ones(len(index)), x, x[self.pairs[0]] * x[self.pairs[1]]])
        logs = layers[0]
        if len(layers) > 1:
            logs = layers.max(axis=0)
            logs += np.log(np.exp(np.maximum(layers - logs, -100.0, out=layers), out=layers).sum(axis=0))
        if (self.powers != 1).any():
            logs *= self.powers
        if undefined.any():
            logs[self.scored & undefined] = _ZERO
        return logs


class _Emissions:
    """A token's weight has a part that depends on its symbol alone, and the densities of its attributes."""

    def __init__(self, grammar: _Grammar, cells: list[list[str]]) -> None:
        self.grammar, self.names = grammar, list(dict.fromkeys(terminal for row in cells for terminal in row))
        number = {name: i for i, name in enumerate(self.names)}
        self.rows = (np.array([[number[name] for name in row] for row in cells]), np.arange(len(cells))[:, None])
        sites = {name: site for name, site in grammar.sites.items() if site.owner in number}
        self.on_symbols = [name for name, site in sites.items() if site.attributes == ["symbol"] and not site.when]
        self.others = {name: site for name, site in sites.items() if name not in self.on_symbols}
        self.has_densities = bool(self.others)
        if _ERRORS:
            self.has_densities |= _INSERTED in grammar.sites_of
        if _NORMAL_TOKENS:
            self.normals = self._gather_normals(cells)

    if _NORMAL_TOKENS:

        def _gather_normals(self, cells: list[list[str]]) -> list[_Normals]:
            groups: dict[tuple[str, ...], list[str]] = {}
            for name, site in self.others.items():
                families = {part[1] for each in self.grammar.statistics for part in each.get(name) or ()}
                if (_GAPS or _ERRORS) and any(site.gaps):
                    continue
                if _ERRORS and "substitute" in self.grammar.channels.allowed:
                    continue
                if not site.when and families.issubset(_NORMALS):
                    groups.setdefault(tuple(site.attributes), []).append(name)
            found = []
            for attributes, names in groups.items():
                members = {
                    (k, self.others[name].owner): (each[name], each.get(f"{name} power") or 1)
                    for name in names
                    for k, each in enumerate(self.grammar.statistics)
                    if each.get(name)
                }
                if (normals := _Normals(attributes, members, cells)).is_exact:
                    found.append(normals)
                    self.others = {name: site for name, site in self.others.items() if name not in names}
            return found

    def by_symbol(self, vocabulary: Sequence[Any], edit: str = "") -> _Array:
        """The logs for each symbol of a vocabulary: where it matches, or for an `edit` where it does not."""
        grammar, number = self.grammar, {name: i for i, name in enumerate(self.names)}
        logs = np.full((len(self.names), len(grammar.statistics), len(vocabulary)), 0.0 if edit else _ZERO)
        for code, symbol in enumerate(vocabulary):
            matching = [number[name] for name in grammar.matching.get(symbol, grammar.others) if name in number]
            logs[matching, :, code] = _ZERO if edit else 0.0
        if _ERRORS:
            for i, name in enumerate(self.names):
                logs[i] += np.transpose([grammar.channels.logs(edit, name, symbol) for symbol in vocabulary])
        for name in () if edit else self.on_symbols:
            for k, density in grammar.densities[name]:
                logs[number[grammar.sites[name].owner], k] += [density(np.nan if s is None else s) for s in vocabulary]
        return logs[self.rows]

    def densities(self, table: _Table, index: _Array, substituted: bool = False) -> _Array:
        parts = list[_Array]()
        if _NORMAL_TOKENS:
            parts = [normals.logs(table, index).reshape(*self.rows[0].shape, -1) for normals in self.normals]
        if self.others or not parts:
            sites = [[name for name in self.grammar.sites_of.get(t, ()) if name in self.others] for t in self.names]
            logs = [
                _token_logs(self.grammar, table, t, index, names, substituted) for t, names in zip(self.names, sites)
            ]
            parts.append(np.array(logs)[self.rows])
        for part in parts[1:]:
            parts[0] += part
        return parts[0]
