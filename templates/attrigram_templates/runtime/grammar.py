"""A grammar's tables, with the logs and densities derived from its statistics."""

import math
from collections import namedtuple
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from .channel import _Channels
from .densities import _Densities, _density, _raised, _with_gaps
from .features import (
    _BANKS,
    _COLUMN_FORMS,
    _CYCLIC,
    _ERRORS,
    _FACTORS,
    _GAPS,
    _GIVENS,
    _HIDDEN,
    _INHERITED,
    _INPUT,
    _LEAST_SQUARES,
    _LONG_SYMBOLS,
    _MEASURED,
    _MODEL,
    _POWERS,
    _REJECTS,
    _SPELLINGS,
    _VECTORS,
    _WILDCARDS,
)
from .inheritance import _tour
from .large import _Bank, _banked
from .values import _ZERO, _attempt, _Equation, _holds, _is_defined, _log

_Production = namedtuple("_Production", "rule symbols children equations")  # `children` has their places by name


class _Site:
    """Attributes that a density scores: at each node of `owner`, or at the root if that is empty.

    `gaps` says which of their numbers may be missing.
    """

    def __init__(self, owner: str, attributes: list[str], when: Any = None, gaps: Sequence[bool] = ()) -> None:
        self.owner, self.attributes, self.when, self.gaps = owner, attributes, when, gaps

    if _FACTORS:

        def point(self, values: Any) -> Any:
            point = [values[name] for name in self.attributes]
            if _VECTORS:
                is_vector = [isinstance(v, list | tuple) or getattr(v, "ndim", 0) > 1 for v in point]
                point = [x for v, has_parts in zip(point, is_vector) for x in (v if has_parts else [v])]
            return tuple(point) if len(point) > 1 else point[0]


class _Grammar:
    def __init__(self, classes: dict[str, dict[str, Any]], **tables: Any) -> None:
        self.statistics, self.terminals, self.sites = list(classes.values()), tables["terminals"], tables["sites"]
        self.columns, self.attributes = tables.get("columns", {}), tables.get("attributes", [])
        if _GIVENS:
            self.givens: dict[str, tuple[Any, Any]] = tables.get("givens", {})
        if _MEASURED:
            self.measured: Any = tables.get("measured", ())
        if _INPUT:
            self.front: Any = tables.get("front")
        if _SPELLINGS:
            self.spellings = {name: found[0][0] for name, found in self.terminals.items() if name[0] == "'"}
            self.spellings |= tables.get("spellings", {})
        if _COLUMN_FORMS:
            self.column_forms: Any = cache(tables.get("column_forms", dict))
        if _CYCLIC:
            self.is_cyclic: bool = tables.get("cyclic", False)
        if _REJECTS:
            self.rejections: dict[str, _Equation] = tables.get("rejections", {})
        self.productions, self.rules = dict[str, _Production](), dict[str, list[str]]()
        for name, (text, equations) in tables["rules"].items():
            items, rule = [item.rpartition(":") for item in text.split()], name.rpartition(".")[0]
            children = {binding or symbol: i for i, (binding, _, symbol) in enumerate(items)}
            self.productions[name] = _Production(rule, [item[2] for item in items], children, equations)
            self.rules.setdefault(rule, []).append(name)
        if _INHERITED:
            self.tours = {name: _tour(production) for name, production in self.productions.items()}
        self.weights = {name: logs for rule in self.rules for name, logs in zip(self.rules[rule], self._logs(rule))}
        if _GAPS or _ERRORS or _POWERS or _BANKS:
            self.densities = {name: self._densities(name) for name in self.sites}
        else:
            numbered = list(enumerate(self.statistics))
            self.densities = {n: [(k, _density(each[n])) for k, each in numbered if each.get(n)] for n in self.sites}
        if _FACTORS:
            self.sites_of: dict[str, list[str]] = {}
            for name, site in self.sites.items():
                self.sites_of.setdefault(site.owner, []).append(name)
        self.matching: dict[Any, list[str]] = {}  # the terminals that match each symbol
        for name, (symbols, _) in self.terminals.items():
            for symbol in symbols if isinstance(symbols, list) else ():
                self.matching.setdefault(symbol, []).append(name)
        if _LONG_SYMBOLS:
            self.has_long_symbols: bool = tables.get("long_symbols", False)
        self.others: list[str] = []  # the terminals that match a symbol that none names
        if _WILDCARDS:
            self.others = [name for name, (symbols, _) in self.terminals.items() if symbols in ("any", "else")]
            self.anything = [name for name in self.others if self.terminals[name][0] == "any"]
            self.matching = {symbol: names + self.anything for symbol, names in self.matching.items()}
            self.matching[None] = self.anything
        if _ERRORS:
            self.channels = _Channels([each.get("errors", {}) for each in self.statistics], self.terminals)
            self.lenient = {name: self._densities(name, lenient=True) for name in self.sites}
        self.read = self.required = {column: self._requiring(column) for column in self.columns}
        if _FACTORS:
            # Where no terminal can read an attribute, whatever stands there is ignored.
            matching = [*self.matching.items(), (0, self.others)]
            self.read = {
                column: {key for key, names in matching if any(column in self.terminals[name][1] for name in names)}
                for column in self.columns
            }
        if _MEASURED and self.measured:
            self.read = {column: {0, *self.matching} for column in self.columns}
        if _ERRORS and self.channels.allowed:
            self.read = {column: {0, *self.matching} for column in self.columns}

    def _logs(self, rule: str) -> Iterable[tuple[float, ...]]:
        """The log probability of each of a rule's alternatives, in each class."""
        labels, logs = [name[len(rule) + 1 :] for name in self.rules[rule]], []
        for each in self.statistics:
            shares = each.get(f"rule {rule}") or dict.fromkeys(labels, 1)
            if _HIDDEN and rule[-1] in "?*+":
                shares = {"more": (q := each.get(f"repeat {rule[:-1]}", 0.5)), "stop": 1 - q}
            if _LEAST_SQUARES:
                logs.append([0.0 if shares.get(label, 0) else _ZERO for label in labels])
            else:
                total = math.fsum(shares.values())
                logs.append([_log(shares.get(label, 0) / total) for label in labels])
        return zip(*logs)

    if _GAPS or _ERRORS or _POWERS or _BANKS:

        def _densities(self, name: str, lenient: bool = False) -> _Densities:
            if _BANKS:
                has_gaps = lenient or any(self.sites[name].gaps)
                return _banked(self.statistics, name, lambda: self._bound(name, lenient), has_gaps)
            else:
                return self._bound(name, lenient)

        def _bound(self, name: str, lenient: bool) -> _Densities:
            found = [(k, each[name]) for k, each in enumerate(self.statistics) if each.get(name)]
            if _GAPS or _ERRORS:
                gaps = [is_gap or lenient for is_gap in self.sites[name].gaps]
                densities = [(k, _with_gaps(components, gaps)) for k, components in found]
            else:
                densities = [(k, _density(components)) for k, components in found]
            if _POWERS:
                powers = [each.get(f"{name} power") or 1 for each in self.statistics]
                densities = [(k, each if powers[k] == 1 else _raised(each, powers[k])) for k, each in densities]
            return densities

    def _requiring(self, column: str) -> set[Any]:
        """The symbols (0 for any other) whose every terminal needs a value of an attribute."""
        needy = {name for name, (_, defaults) in self.terminals.items() if defaults.get(column, 0) is None}
        return {key for key, names in [*self.matching.items(), (0, self.others)] if names and needy.issuperset(names)}

    def token(self, terminal: str, pattern: Any, position: int | None, defaults: bool = True) -> dict[str, Any]:
        """A terminal's attributes at a token, or at none. Without `defaults`, what the token lacks is NaN."""
        if _FACTORS:
            symbol = None if position is None else pattern[0][position]
            found = {"symbol": math.nan if symbol is None else symbol}
            for name, default in self.terminals[terminal][1].items():
                value = None if position is None else pattern[1][name][position]
                found[name] = _filled(value, self.columns[name], default if defaults else None)
            return found
        else:
            return {"symbol": pattern[0][position]} | {n: pattern[1][n][position] for n in self.terminals[terminal][1]}

    if _FACTORS:

        def weigh(self, scores: list[float], name: str, values: Any, scored: Any, lenient: bool = False) -> None:
            """Adds a site's densities. `scored` is `values` without the defaults, which densities do not score."""
            site = self.sites[name]
            applies = site.when is None or _attempt(site.when, values)
            densities = self.densities[name]
            if _ERRORS and lenient:
                densities = self.lenient[name]
            _weigh_if(scores, densities, site.point(scored), applies)


def _grammars() -> list[Any]:
    return [engine.grammar for engine in getattr(_MODEL, "engines", [_MODEL])]


def _filled(value: Any, kind: Any, default: Any) -> Any:
    if _VECTORS and isinstance(kind, int) and value is None and not isinstance(default, list):
        return [math.nan] * kind
    return value if value is not None else math.nan if default is None else default


def _weigh(scores: list[Any], densities: _Densities, point: Any) -> None:
    if _BANKS and type(densities) is _Bank and densities.add_to(scores, point):
        return
    for k, density in densities:
        if scores[k] is not _ZERO:
            scores[k] = scores[k] + density(point)


def _weigh_if(scores: list[float], densities: _Densities, point: Any, applies: Any) -> None:
    if _holds(applies):
        _weigh(scores, densities, point)
    elif not _is_defined(applies):
        _weigh(scores, [(k, lambda _: _ZERO) for k, _ in densities], point)


def _weigh_all(scores: list[float], densities: _Densities, points: list[Any]) -> None:
    for k, density in densities:
        scores[k] += vars(density)["total"](points) if "total" in vars(density) else sum(map(density, points))
