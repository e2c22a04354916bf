# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What a scan compares the classes with: independent tokens, and a flat density for each derived value."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple, TypeAlias, TypedDict, TypeVar, cast

from ..batch.table import Table
from ..core.grammar import Grammar
from ..core.values import Kind, Symbol
from ..densities.families import LOG_TAU
from ..densities.normal_columns import normal_peaks
from ..flags import HAS_REGEXES
from ..numerics.arrays import Booleans, Column, Floats, np
from ..streams.languages import OTHER_SYMBOL

_TokenLaw: TypeAlias = "float | dict[str, float] | dict[str, list[float]]"  # a log, shares, or a `mean` and an `sd`
_Law = TypeVar("_Law")
_FAR_MISS = -4.5  # what `wlse` gives a number that is three deviations off; it has no densities to compare
_DEVIATIONS = 4  # how far a normal's values lie to either side


class Background(TypedDict):
    symbols: dict[str, float]  # a probability for each
    tokens: dict[str, _TokenLaw]  # for each scored attribute of a token
    flat: dict[str, float]  # a log density for each other density of the grammar


class _ScoredColumn(NamedTuple):
    name: str
    sites: list[str]
    where: Booleans  # the tokens at which they score it


def estimated_background(grammar: Grammar, table: Table) -> Background:
    counts = Counter[str]()
    for symbol, seen in zip(table.vocabulary, np.bincount(table.codes).tolist()):
        counts[symbol if symbol in grammar.symbols else unnamed_key(grammar, symbol)] += seen
    classes = sorted(counts.keys() - {*grammar.symbols, OTHER_SYMBOL})
    tokens = {
        name: _token_law(grammar, name, sites, table.columns[name][where])
        for name, sites, where in _scored_columns(grammar, table)
    }
    derived = (name for name, site in grammar.sites.items() if not site.owner or site.owner in grammar.rules)
    flat = {name: _flat_log(grammar, name) for name in derived if grammar.densities[name]}
    return {
        "symbols": _smoothed_shares(counts, [*grammar.symbols, *classes, OTHER_SYMBOL]),
        "tokens": tokens,
        "flat": flat,
    }


def unnamed_key(grammar: Grammar, symbol: Symbol) -> str:
    """The symbols that the same regular expressions match have one share, and so have all others."""
    if HAS_REGEXES and grammar.regexes:
        return grammar.regexes.class_name(symbol) or OTHER_SYMBOL
    return OTHER_SYMBOL


def with_stated(found: Background, stated: object) -> Background:
    """An estimated background, with the parts that the caller states in their place."""
    if not isinstance(stated, Mapping) or not all(k in found and isinstance(v, Mapping) for k, v in stated.items()):
        raise ValueError("`background` must be a dict whose `symbols`, `tokens` and `flat` are dicts")
    tokens = stated.get("tokens", {})
    flat = stated.get("flat", {})
    return {
        "symbols": _checked_law("symbols", stated.get("symbols", found["symbols"]), found["symbols"]),
        "tokens": {name: _checked_law(name, tokens.get(name, law), law) for name, law in found["tokens"].items()},
        "flat": {name: _checked_law(name, flat.get(name, law), law) for name, law in found["flat"].items()},
    }


def background_logs(grammar: Grammar, table: Table, background: Background) -> Floats:
    """The log weight of each token."""
    shares = background["symbols"]
    keys = (symbol if symbol in shares else unnamed_key(grammar, symbol) for symbol in table.vocabulary)
    by_symbol = [shares.get(key, shares[OTHER_SYMBOL]) for key in keys]
    logs: Floats = np.log(by_symbol).take(table.codes)
    for name, sites, where in _scored_columns(grammar, table):
        own = _law_logs(grammar, background["tokens"][name], table.columns[name][where])
        logs[where] += power_of(grammar, *sites) * own
    return logs


def power_of(grammar: Grammar, *sites: str) -> float:
    return float(max(each.get(f"{site} power") or 1 for site in sites for each in grammar.statistics if each.get(site)))


def _law_logs(grammar: Grammar, law: _TokenLaw, values: Column) -> float | Floats:
    if not isinstance(law, dict):
        return law
    if OTHER_SYMBOL in law:
        shares: Floats = np.array([law[key if key in law else OTHER_SYMBOL] for key in _id_keys(values)], float)
        return np.log(shares, out=shares)
    peaks = normal_peaks(np.asarray(law["sd"]), "nlse" if grammar.is_least_squares else "bayes")
    logs: Floats = peaks - ((values - law["mean"]) / law["sd"]) ** 2 / 2
    return logs.sum(axis=1) if logs.ndim > 1 else logs


def _scored_columns(grammar: Grammar, table: Table) -> Iterator[_ScoredColumn]:
    """Each attribute of tokens that densities score."""
    sites = {name: site for name, site in grammar.sites.items() if site.owner in grammar.terminals}
    for name, column in table.columns.items():
        own = [each for each, site in sites.items() if name in site.attributes and grammar.densities[each]]
        if own:
            owners = {sites[each].owner for each in own}
            matching = (grammar.matching.get(symbol, grammar.others) for symbol in table.vocabulary)
            is_scored = np.array([not owners.isdisjoint(terminals) for terminals in matching], bool)
            is_present = (column == column).all(axis=tuple(range(1, column.ndim)))
            yield _ScoredColumn(name, own, is_scored[table.codes] & is_present)


def _smoothed_shares(counts: Counter[str], keys: Collection[str]) -> dict[str, float]:
    """Each key is counted once more than it was seen."""
    total = counts.total() + len(keys)
    return {key: (counts[key] + 1) / total for key in keys}


def _id_keys(column: Column) -> list[str]:
    return [value if isinstance(value, str) else str(int(value)) for value in column.tolist()]


def _token_law(grammar: Grammar, name: str, sites: list[str], values: Column) -> _TokenLaw:
    if values.dtype == object:
        counts = Counter(_id_keys(values))
        return _smoothed_shares(counts, [*counts, OTHER_SYMBOL])
    size = _count_of_numbers(grammar.columns[name])
    if grammar.decide in ("wlse", "ulse"):
        return _FAR_MISS * size
    if not len(values):
        values = np.zeros((1, *values.shape[1:]))
    # Never narrower than the narrowest class, or a sequence of equal values would beat every class.
    narrowest = np.full(values.shape[1:], math.inf)
    for site in sites:
        names = grammar.sites[site].attributes
        first = sum(_count_of_numbers(grammar.columns.get(each)) for each in names[: names.index(name)])
        widths = np.diff(_extents(grammar, site))[:, first : first + size, 0]
        narrowest = np.minimum(narrowest, widths.min(axis=0).reshape(values.shape[1:]) / (2 * _DEVIATIONS))
    return {"mean": values.mean(axis=0).tolist(), "sd": np.fmax(values.std(axis=0), narrowest).tolist()}


def _flat_log(grammar: Grammar, site: str) -> float:
    extents = _extents(grammar, site)
    logs = -np.log(extents[..., 1].max(axis=0) - extents[..., 0].min(axis=0))
    if grammar.is_least_squares:
        logs = logs + LOG_TAU / 2 if grammar.decide == "nlse" else np.full(len(logs), _FAR_MISS)
    return float(logs.sum())


@cache
def _extents(grammar: Grammar, site: str) -> Floats:
    """Where a density's values lie, as components by numbers by (low, high). Discrete ones are numbered from 0."""
    found = []
    for _, family, given in (component for each in grammar.statistics for component in each.get(site) or ()):
        if family == "categorical":
            found.append(np.array([[0, len(given["table"]) or math.tau]]))
        elif "mean" in given and family != "vonmises":
            sd = np.sqrt(np.diagonal(given["cov"])) if "cov" in given else np.array(given.get("sd", 1))
            if "weight" in given:
                sd = 1 / np.sqrt(given["weight"])
            found.append(np.transpose([np.atleast_1d(given["mean"]) + side * _DEVIATIONS * sd for side in (-1, 1)]))
        else:
            found.append(np.array([_range_of(family, given)]))
    return np.array(found, float)


def _range_of(family: str, given: Mapping[str, float]) -> tuple[float, float]:
    if family == "student":
        return given["loc"] - 6 * given["scale"], given["loc"] + 6 * given["scale"]
    if family == "uniform":
        return given["low"], given["high"]
    if family == "lognormal":
        return 0, math.exp(given["mu"] + 3 * given["sigma"])
    if family == "vonmises":
        return 0, math.tau
    shape = given.get("shape", given.get("rate", 1))
    return 0, (shape + _DEVIATIONS * math.sqrt(shape) + 3) * given.get("scale", 1)


def _count_of_numbers(kind: Kind | None) -> int:
    return kind if isinstance(kind, int) else 1


def _checked_law(name: str, stated: object, estimated: _Law) -> _Law:
    is_table = isinstance(estimated, dict) and OTHER_SYMBOL in estimated
    try:
        law = _stated_shares(stated) if is_table else _stated_density(stated, estimated)
    except (OverflowError, TypeError, ValueError):
        law = None
    if law is not None:
        return cast(_Law, law)
    wanted = "a probability above 0 for each value" if is_table else "a log density"
    if isinstance(estimated, dict) and not is_table:
        wanted += ", or a `mean` and an `sd` above 0"
    raise ValueError(f"the background of `{name}` must be {wanted}, not {stated!r:.60}")


def _stated_shares(stated: object) -> _TokenLaw | None:
    if not isinstance(stated, Mapping) or not all(0 < share <= 1 for share in stated.values()):
        return None
    rest = max(1 - sum(stated.values()), 0.001 * min(stated.values()))
    return {OTHER_SYMBOL: rest} | {str(key): share for key, share in stated.items()}


def _stated_density(stated: object, estimated: object) -> _TokenLaw | None:
    if not isinstance(stated, Mapping):
        log = cast(float, stated)
        return log if math.isfinite(log) else None
    if not isinstance(estimated, dict) or stated.keys() != estimated.keys():
        return None
    mean = np.broadcast_to(stated["mean"], np.shape(estimated["mean"])) + 0.0
    sd = np.broadcast_to(stated["sd"], np.shape(estimated["sd"])) + 0.0
    return {"mean": mean.tolist(), "sd": sd.tolist()} if np.isfinite(mean + sd).all() and (sd > 0).all() else None
