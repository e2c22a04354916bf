# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What a scan compares the classes with: independent tokens, and a flat density for each derived value.

A background is plain data: `symbols` has a probability for each symbol, `tokens` a law for each scored attribute of
a token, and `flat` a log density for each other density of the grammar.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ..batch.table import Table
from ..core.grammar import Grammar
from ..core.values import Array
from ..densities.families import LOG_TAU
from ..numerics.arrays import np
from ..streams.languages import OTHER_SYMBOL

_Background = dict[str, dict[str, Any]]
_FAR_MISS = -4.5  # what `wlse` gives a number that is three deviations off; it has no densities to compare


@cache
def _extents(grammar: Grammar, site: str) -> Array:
    """Where a density's values lie, as components by numbers by (low, high). Discrete ones are numbered from 0."""
    found: list[Any] = []
    for _, family, p in (component for each in grammar.statistics for component in each.get(site) or ()):
        if "mean" in p and "kappa" not in p:
            variance = [row[i] for i, row in enumerate(p["cov"])] if "cov" in p else np.square(p.get("sd", 1))
            found.append(np.transpose([np.atleast_1d(p["mean"]) + side * np.sqrt(variance) for side in (-4, 4)]))
        elif family == "student":
            found.append([(p["loc"] - 6 * p["scale"], p["loc"] + 6 * p["scale"])])
        else:
            shape, high = p.get("shape", p.get("rate", 1)), p.get("high", len(p.get("table", ())) or math.tau)
            high = (shape + 4 * shape**0.5 + 3) * p.get("scale", 1) if p.keys() & {"scale", "rate"} else high
            found.append([(p.get("low", 0), math.exp(p["mu"] + 3 * p["sigma"]) if "mu" in p else high)])
    return np.array(found, float)


def power_of(grammar: Grammar, *sites: str) -> float:
    return float(max(each.get(f"{site} power") or 1 for site in sites for each in grammar.statistics if each.get(site)))


def _scored(grammar: Grammar, table: Table) -> Iterator[tuple[str, list[str], Array]]:
    """Each attribute of tokens that densities score, with those densities, and the tokens where they do."""
    for name, column in table.columns.items():
        sites = {n: site for n, site in grammar.sites.items() if site.owner in grammar.terminals}
        if owners := {n: site.owner for n, site in sites.items() if name in site.attributes and grammar.densities[n]}:
            matching = (grammar.matching.get(symbol, grammar.others) for symbol in table.vocabulary)
            where = np.array([not set(names).isdisjoint(owners.values()) for names in matching], bool)[table.codes]
            yield name, list(owners), where & (column == column).all(axis=tuple(range(1, column.ndim)))


def _shares(counts: Mapping[str, int], keys: Any) -> dict[str, float]:
    """Each key is counted once more than it was seen."""
    return {key: (counts.get(key, 0) + 1) / (sum(counts.values()) + len(keys)) for key in keys}


def _id_keys(column: Array) -> list[str]:
    return [value if isinstance(value, str) else str(int(value)) for value in column.tolist()]


def estimated_background(grammar: Grammar, table: Table) -> _Background:
    counts = Counter[str]()
    for symbol, seen in zip(table.vocabulary, np.bincount(table.codes).tolist()):
        counts[symbol if symbol in grammar.symbols else OTHER_SYMBOL] += seen
    found: _Background = {"symbols": _shares(counts, [*grammar.symbols, OTHER_SYMBOL]), "tokens": {}, "flat": {}}
    for name, sites, where in _scored(grammar, table):
        found["tokens"][name] = _token_law(grammar, name, sites, table.columns[name][where])
    derived = (name for name, site in grammar.sites.items() if not site.owner or site.owner in grammar.rules)
    found["flat"] = {name: _flat_log(grammar, name) for name in derived if grammar.densities[name]}
    return found


def _token_law(grammar: Grammar, name: str, sites: list[str], values: Array) -> Any:
    if values.dtype == object:
        return _shares(counts := Counter(_id_keys(values)), [*counts, OTHER_SYMBOL])
    if grammar.decide in ("wlse", "ulse"):
        return _FAR_MISS * _size(grammar.columns[name])
    values = values if len(values) else np.zeros((1, *values.shape[1:]))
    # Never narrower than the narrowest class, or a sequence of equal values would beat every class.
    narrowest = math.inf
    for site in sites:
        names = grammar.sites[site].attributes
        at = sum(_size(grammar.columns.get(each)) for each in names[: names.index(name)])
        widths = np.diff(_extents(grammar, site))[:, at : at + _size(grammar.columns[name]), 0]
        narrowest = np.minimum(narrowest, widths.min(axis=0).reshape(values.shape[1:]) / 8)
    return {"mean": values.mean(axis=0).tolist(), "sd": np.fmax(values.std(axis=0), narrowest).tolist()}


def _flat_log(grammar: Grammar, site: str) -> float:
    extents = _extents(grammar, site)
    logs = -np.log(extents[..., 1].max(axis=0) - extents[..., 0].min(axis=0))
    if grammar.is_least_squares:
        logs = logs + LOG_TAU / 2 if grammar.decide == "nlse" else np.full(len(logs), _FAR_MISS)
    return float(logs.sum())


def _size(kind: Any) -> int:
    return kind if isinstance(kind, int) else 1


def with_stated(found: _Background, stated: Any) -> _Background:
    """An estimated background, with the parts that the caller states in their place."""
    if not isinstance(stated, Mapping) or not all(k in found and isinstance(v, Mapping) for k, v in stated.items()):
        raise ValueError("`background` must be a dict whose `symbols`, `tokens` and `flat` are dicts")
    merged = {"symbols": _checked("symbols", stated.get("symbols", found["symbols"]), found["symbols"])}
    for part in "tokens", "flat":
        merged[part] = {n: _checked(n, stated.get(part, {}).get(n, law), law) for n, law in found[part].items()}
    return merged


def _checked(name: str, law: Any, like: Any) -> Any:
    is_table = isinstance(like, dict) and OTHER_SYMBOL in like
    try:
        if is_table and all(0 < p <= 1 for p in law.values()):
            rest = max(1 - sum(law.values()), 0.001 * min(law.values()))
            return {OTHER_SYMBOL: rest} | {str(key): p for key, p in law.items()}
        if isinstance(law, Mapping) and law.keys() == like.keys() == {"mean", "sd"}:
            mean, sd = (np.broadcast_to(law[key], np.shape(like[key])) + 0.0 for key in ("mean", "sd"))
            if np.isfinite(mean + sd).all() and (sd > 0).all():
                return {"mean": mean.tolist(), "sd": sd.tolist()}
        elif not is_table and math.isfinite(law):
            return law
    except (AttributeError, OverflowError, TypeError, ValueError):
        pass
    shape = "a probability above 0 for each value" if is_table else "a log density"
    shape += ", or a `mean` and an `sd` above 0" * (isinstance(like, dict) and not is_table)
    raise ValueError(f"the background of `{name}` must be {shape}, not {law!r:.60}")


def background_logs(grammar: Grammar, table: Table, background: _Background) -> Array:
    """The log weight of each token."""
    shares: Any = background["symbols"]
    logs = np.log([shares[symbol if symbol in shares else OTHER_SYMBOL] for symbol in table.vocabulary]).take(
        table.codes
    )
    for name, sites, where in _scored(grammar, table):
        law, values = background["tokens"][name], table.columns[name][where]
        if isinstance(law, dict) and OTHER_SYMBOL in law:
            law = np.log([law[key if key in law else OTHER_SYMBOL] for key in _id_keys(values)])
        if isinstance(law, dict):
            law = -0.5 * ((values - law["mean"]) / law["sd"]) ** 2 - np.log(law["sd"])
            if not grammar.is_least_squares:
                law -= LOG_TAU / 2
            law = law.sum(axis=1) if law.ndim > 1 else law
        logs[where] += power_of(grammar, *sites) * law
    return logs
