# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A copy of a grammar that gives odds against the background, where these depend on the derivation.

A terminal that matches several symbols, with no density on them, does not say which: it takes each in proportion to
the background. Against the background, a token that it matches then weighs 1 over the share of all that it matches.
That is one number for the terminal, so it joins the weights of the alternatives, and any engine can use it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from copy import copy
from functools import lru_cache, partial
from typing import Any

from ..core.channel import Channels
from ..core.grammar import Grammar
from ..core.values import Symbol
from ..densities.families import Density, Point
from ..engines.base import Engine
from ..flags import HAS_ERRORS, HAS_REGEXES
from ..numerics.arrays import Floats, np
from ..streams.languages import OTHER_SYMBOL, Language
from .background import Background, power_of, unnamed_key

_Pairs = tuple[tuple[str, float], ...]


def against_background(language: Language, background: Background) -> tuple[Language, Background]:
    """The language to score spans with, and the background by which its scores have still to be divided."""
    flat = tuple(background["flat"].items())
    shares = background["symbols"]
    if not _weighs_symbols(language.grammar, shares):
        return (_divided(language, flat, ()) if flat else language), background
    rest = background.copy()
    rest["symbols"] = {OTHER_SYMBOL: min(shares.values())}
    return _divided(language, flat, tuple(shares.items())), rest


def _weighs_symbols(grammar: Grammar, shares: Mapping[str, float]) -> bool:
    """Whether dividing by each token's own share would be wrong."""
    for name in grammar.terminals:
        sites = _symbol_sites(grammar, name)
        if any(power_of(grammar, site) != 1 for site in sites):
            return True
        unconditional = [site for site in sites if not grammar.sites[site].when]
        has_density = all(any(each.get(site) for site in unconditional) for each in grammar.statistics)
        if not has_density and min(_matched_shares(grammar, name, shares)) < _total_share(grammar, name, shares):
            return True
    return False


def _symbol_sites(grammar: Grammar, terminal: str) -> list[str]:
    sites = grammar.sites_of.get(terminal, ())
    return [name for name in sites if "symbol" in grammar.sites[name].attributes and grammar.densities[name]]


def _matched_shares(grammar: Grammar, terminal: str, shares: Mapping[str, float]) -> list[float]:
    matched = grammar.terminals[terminal].matched
    if HAS_REGEXES and grammar.regexes and not isinstance(matched, list):
        regexes = grammar.regexes
        found = [share for key, share in shares.items() if terminal in regexes.terminals_of(key, grammar.others)]
        return found or [min(shares.values())]
    if isinstance(matched, list):
        return [shares.get(symbol, shares[OTHER_SYMBOL]) for symbol in matched]
    if matched == "any":
        return list(shares.values())
    named = [symbol for symbol, names in grammar.matching.items() if symbol is not None and terminal in names]
    unnamed = [share for symbol, share in shares.items() if symbol not in grammar.matching]
    return [shares.get(symbol, shares[OTHER_SYMBOL]) for symbol in named] + unnamed


def _total_share(grammar: Grammar, terminal: str, shares: Mapping[str, float]) -> float:
    if grammar.terminals[terminal].matched == "any":
        return 1.0
    return min(math.fsum(_matched_shares(grammar, terminal, shares)), 1.0)


@lru_cache(maxsize=8)
def _divided(language: Language, flat: _Pairs, symbols: _Pairs) -> Language:
    divided = copy(language)
    vars(divided).pop("followers", None)
    if symbols:
        divided.engine = _SymbolOdds(language.grammar, dict(symbols)).engine(language)
    else:
        divided.engine = language.remake()
    divided.grammar = divided.engine.grammar
    densities = divided.grammar.densities
    for name, log in flat:
        level = log * power_of(divided.grammar, name)
        densities[name] = [(k, partial(_lowered, density, level)) for k, density in densities[name]]
    return divided


def _lowered(density: Density, level: float, point: Point) -> float | Floats:
    log: float | Floats = density(point)
    return log - level


class _SymbolOdds:
    """Every token also gets the factor `least`, so that no weight is above 1."""

    def __init__(self, grammar: Grammar, shares: Mapping[str, float]) -> None:
        self.logs = {symbol: math.log(share) for symbol, share in shares.items()}
        self.grammar = grammar
        self.least = min(self.logs.values())
        self.totals = {name: math.log(_total_share(grammar, name, shares)) for name in grammar.terminals}

    def log_share(self, symbol: object) -> float:
        if not isinstance(symbol, str):
            return self.logs[OTHER_SYMBOL]
        return self.logs.get(symbol if symbol in self.logs else unnamed_key(self.grammar, symbol), self.least)

    def engine(self, language: Language) -> Engine:
        # Where a terminal may be deleted or replaced, its factor belongs to the channel.
        factors = {} if language.grammar.has_errors else {name: self.least - log for name, log in self.totals.items()}
        classes = {name: each | {"terminal logs": factors} for name, each in language.part.classes.items()}
        engine = language.part.build(classes)
        grammar = engine.grammar
        for terminal in grammar.terminals:
            for site in _symbol_sites(grammar, terminal):
                own = grammar.densities[site]
                grammar.densities[site] = [(k, self.in_its_place(grammar, site, density)) for k, density in own]
        if HAS_ERRORS and grammar.has_errors:
            grammar.channels = _ChannelOdds(grammar, self)
        return engine

    def in_its_place(self, grammar: Grammar, name: str, density: Density) -> Density:
        """A density on the symbol, as odds that replace those of its terminal."""
        site = grammar.sites[name]
        power = power_of(grammar, name)

        def odds(point: Point) -> float | Floats:
            symbols: Any = point[site.attributes.index("symbol")] if isinstance(point, tuple) else point
            is_column = isinstance(symbols, np.ndarray)
            shares = np.array(list(map(self.log_share, symbols))) if is_column else self.log_share(symbols)
            log: float | Floats = density(point) + self.totals[site.owner] - power * shares
            return log

        return odds


class _ChannelOdds(Channels):
    def __init__(self, grammar: Grammar, odds: _SymbolOdds) -> None:
        vars(self).update(vars(grammar.channels))
        self.odds = odds

    def logs(self, edit: str, terminal: str, symbol: Symbol) -> list[float]:
        logs = super().logs(edit, terminal, symbol)
        if edit == "delete":
            return logs
        share = self.odds.log_share(symbol) if edit else self.odds.totals[terminal]
        return [log + self.odds.least - share for log in logs]
