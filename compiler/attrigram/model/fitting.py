"""Checks the statements that speak to `fit`, and the `surprise(...)` that it writes."""

import hashlib

from attrigram.diagnostics import Fault, Span, listing, suggest
from attrigram.model import typecheck
from attrigram.model.declarations import duplicate
from attrigram.model.grammar import Constant, Statistics
from attrigram.model.scope import Scope
from attrigram.syntax.tree import Syntax

OBJECTIVES = ("likelihood", "conditional")
MAX_SMOOTHING = 1_000_000
_OPTIONS = ("smoothing", "objective", "iterations", "starts")
_BASELINE = ("base", "per_token", "scores", "shares")
_DIGEST = "numbers"


def read_options(statements: list[Syntax], scope: Scope) -> dict[str, str | float]:
    """`fit smoothing=2, objective=conditional`."""
    nodes = _keywords([part for statement in statements for part in statement.parts], _OPTIONS, "`fit`")
    options: dict[str, str | float] = {}
    for name, node in nodes.items():
        if name == "objective":
            if node.text not in OBJECTIVES:
                fix = suggest(node.text, OBJECTIVES, f"use {listing(OBJECTIVES, 'or')}")
                raise Fault("undefined-name", f"there is no objective `{node.one_line}`", node.span, fix)
            options[name] = node.text
        elif name == "smoothing":
            options[name] = typecheck.number(node, scope, "the smoothing", 0, MAX_SMOOTHING).value
        else:
            options[name] = typecheck.whole(node, scope, f"the number of {name}", 1, 100_000)
    return options


def read_baseline(statement: Syntax, scope: Scope) -> dict[str, Constant]:
    """How a class's training patterns scored: `shares[i]` of them did better than `scores[i]`."""
    nodes = _keywords(statement.parts, (*_BASELINE, _DIGEST), "`surprise`")
    fix = "remove this statement, and let `attrigram fit` write it"
    if missing := [name for name in _BASELINE if name not in nodes]:
        raise Fault("bad-surprise", f"`surprise` needs {listing(missing)}", statement.span, fix)
    found = {name: typecheck.number(nodes[name], scope, f"`{name}`") for name in _BASELINE[:2]}
    found |= {name: typecheck.constant(nodes[name], scope) for name in _BASELINE[2:]}
    scores, shares = found["scores"], found["shares"]
    if not (
        scores.expr.type.is_vector
        and shares.expr.type.is_vector
        and len(scores.value) == len(shares.value)
        and list(scores.value) == sorted(scores.value, reverse=True)
        and [0, *shares.value, 1] == sorted([0, *shares.value, 1])
    ):
        message = "`scores` must fall, and as many `shares` must rise from 0 to at most 1"
        raise Fault("bad-surprise", message, statement.span, fix)
    return found


def digest_of(statistics: Statistics) -> str:
    """Of the numbers that a class's likelihood depends on, in whatever order they are written."""
    numbers: list[object] = [
        (rule, label, _rounded(share))
        for rule, shares in statistics.shares.items()
        for label, share in shares.items()
        if share.value
    ]
    numbers += [(name, _rounded(chance)) for name, chance in statistics.repeats.items()]
    for density in [*statistics.all_densities, *statistics.lengths.values()]:
        for part in density.components:
            given = {"share": part.weight, "power": density.power, **part.parameters}
            numbers.append(
                (density.site.owner, density.site.attributes, [(n, _rounded(c)) for n, c in given.items() if c])
            )
    if statistics.channel:
        numbers += [(edit, _rounded(rate)) for edit, rate in statistics.channel.rates.items()]
    return hashlib.sha256("".join(sorted(map(ascii, numbers))).encode()).hexdigest()[:8]


def stale_baseline(statistics: Statistics) -> Span | None:
    """Where a `surprise(...)` says that its scores are those of other numbers."""
    for name, value in (keyword.parts for keyword in statistics.statements["surprise"].parts):
        if name.text == _DIGEST and value.text != digest_of(statistics):
            return value.span
    return None


def _rounded(value: object) -> object:
    if isinstance(value, Constant):
        return _rounded(value.value)
    if isinstance(value, dict):
        return sorted(ascii((key, _rounded(each))) for key, each in value.items())
    return list(map(_rounded, value)) if isinstance(value, list | tuple) else f"{value:.9g}"


def _keywords(nodes: list[Syntax], known: tuple[str, ...], owner: str) -> dict[str, Syntax]:
    found: dict[str, Syntax] = {}
    for name, value in (node.parts for node in nodes):
        if name.text not in known:
            fix = suggest(name.text, known, f"it takes {listing(known)}")
            raise Fault("undefined-name", f"{owner} has no `{name.text}`", name.span, fix)
        if name.text in found:
            raise duplicate(f"`{name.text}`", name.span, found[name.text].span, "remove one of them")
        found[name.text] = value
    return found
