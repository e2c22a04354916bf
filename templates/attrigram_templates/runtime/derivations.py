"""The attributes and the weights of one derivation.

A derivation is a list of steps in postfix order: a terminal for each token, and an alternative after its
children. Error correction adds `inserted token`, `substitute T` and `delete T`;
`cyclic` adds a last `rotate N`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from .channel import _INSERTED
from .features import (
    _CYCLIC,
    _ERRORS,
    _FACTORS,
    _GAPS,
    _GIVENS,
    _GUARDS,
    _INHERITED,
    _LEAST_SQUARES,
    _POINTS_OR_RAW,
    _SPANS,
    _TOKEN_SITES,
)
from .grammar import _filled, _Grammar
from .inheritance import _NotYet, _settle
from .values import _ZERO, _attempt, _holds, _Pattern

_Factor = tuple[tuple[Any, ...], Sequence[float]]  # its kind and what it is about, and its log in each class
_PHRASES = {
    "alternative": "the probability of `{}`",
    "guard": "the guard `{}` of `{}`",
    "density": "the density on `{}`",
    "token density": "the density on `{}` at token {}",
    "edit": "the probability of the edit `{}`",
    "limit": "the limit of edits",
    "rotation": "the choice of a rotation",
}


class _Visit(dict[str, Any]):
    """A node's attributes. It is the `v` that equations read: `v["x.length"]` looks at the child `x`."""

    __slots__ = ("step", "span", "children", "names")

    def __init__(self, step: str, span: tuple[int, int], children: Sequence[_Visit] = (), names: Any = None) -> None:
        self.step, self.span, self.children, self.names = step, span, children, names

    def __missing__(self, key: str) -> Any:
        if _SPANS and key == "span()":
            return self.span
        name, _, attribute = key.partition(".")
        if _INHERITED and not attribute:
            raise _NotYet
        return self.children[self.names[name]][attribute]


def _givens(grammar: _Grammar, pattern: _Pattern, key: str = "given {}", defaults: bool = True) -> dict[str, Any]:
    """Equations read `given NAME`, apart from any attribute of that name; the root's densities read `NAME`."""
    values, givens = pattern[1], grammar.givens.items()
    if _POINTS_OR_RAW:
        found = {key.format(n): _filled(values[n], kind, value if defaults else None) for n, (kind, value) in givens}
        return found | {f"given {name}": values.get(name, math.nan) for name in ("points()", "raw()")}
    else:  # noqa: RET505
        return {key.format(n): _filled(values[n], kind, value if defaults else None) for n, (kind, value) in givens}


def _evaluate(grammar: _Grammar, pattern: _Pattern, steps: Sequence[str]) -> list[_Visit]:
    """The nodes of a derivation, with the root last."""
    visits, stack, start, position = list[_Visit](), list[_Visit](), 0, 0
    if _CYCLIC and steps[-1].startswith("rotate "):
        start = position = int(steps[-1].split()[1])
        steps = steps[:-1]
    if _GIVENS:
        givens = _givens(grammar, pattern)
    for step in steps:
        if _ERRORS and step == _INSERTED:
            visits.append(_Visit(step, (position, position := position + 1)))
            continue
        if production := grammar.productions.get(step):
            children, stack[first:] = stack[(first := len(stack) - len(production.symbols)) :], []
            visit = _Visit(step, (children[0].span[0] if children else start, start), children, production.children)
            if _GIVENS:
                visit.update(givens)
            if not _FACTORS:
                visit.update((target, equation(visit)) for target, equation in production.equations.items())
            if _FACTORS and not _INHERITED:
                for target, equation in production.equations.items():
                    visit[target] = _attempt(equation, visit)
        else:
            if _ERRORS:
                index = None if step.startswith("delete ") else position % len(pattern[0])
                visit = _Visit(step, (start, start := (position := position + (index is not None))))
                visit.update(grammar.token(step.rpartition(" ")[2], pattern, index))
            else:
                visit = _Visit(step, (start, start := (position := position + 1)))
                visit.update(grammar.token(step, pattern, (position - 1) % len(pattern[0])))
        stack.append(visit)
        visits.append(visit)
    if _INHERITED:
        _settle(grammar, visits)
    if _ERRORS and visits[-1] is not stack[0]:
        visits = [*(visit for visit in visits if visit is not stack[0]), stack[0]]
    return visits


def _factors(grammar: _Grammar, pattern: _Pattern, visits: list[_Visit]) -> Iterator[_Factor]:
    """Each factor of a derivation's weight. Their kinds are the keys of `_PHRASES`."""
    size = len(grammar.statistics)
    for visit in visits:
        if production := grammar.productions.get(visit.step):
            yield ("alternative", visit.step), grammar.weights[visit.step]
            if _GUARDS:
                for guard in (target for target in production.equations if target.startswith("where ")):
                    yield ("guard", guard, production.rule), [0.0 if _holds(visit[guard]) else _ZERO] * size
            if production.rule in grammar.sites_of:
                yield from _node_factors(grammar, production.rule, visit, visit)
        if (_ERRORS or _TOKEN_SITES) and not production:
            yield from _token_factors(grammar, pattern, visit.step, visit.span[1] - 1)
    if _ERRORS:
        edits = sum(" " in visit.step for visit in visits)
        yield ("limit",), grammar.channels.ending(edits)
    if _CYCLIC and not _LEAST_SQUARES and grammar.is_cyclic:
        yield ("rotation",), [-math.log(len(pattern[0]) or 1)] * size
    yield from _root_factors(grammar, pattern, visits[-1])


def _node_factors(grammar: _Grammar, owner: str, values: Any, scored: Any) -> Iterator[_Factor]:
    for name in grammar.sites_of.get(owner, ()):
        logs = [0.0] * len(grammar.statistics)
        grammar.weigh(logs, name, values, scored)
        yield ("density", name), logs


def _root_factors(grammar: _Grammar, pattern: _Pattern, root: Any) -> Iterator[_Factor]:
    if _GIVENS:
        values, scored = ({**root, **_givens(grammar, pattern, "{}", defaults)} for defaults in (True, False))
        return _node_factors(grammar, "", values, scored)
    return _node_factors(grammar, "", root, root)


def _token_factors(grammar: _Grammar, pattern: _Pattern, step: str, position: int) -> Iterator[_Factor]:
    """The weights of the step that reads the token at `position`, or of a deletion after it."""
    position %= len(pattern[0]) or 1
    terminal = step
    if _ERRORS:
        edit, _, terminal = ("insert", "", _INSERTED) if step == _INSERTED else step.rpartition(" ")
        symbol = None if edit == "delete" else pattern[0][position]
        yield ("edit", step), grammar.channels.logs(edit, terminal, symbol)
        if edit == "insert":
            token = {name: _filled(pattern[1][name][position], kind, None) for name, kind in grammar.columns.items()}
            yield from _node_factors(grammar, _INSERTED, token, token)
        if edit == "substitute":
            values, scored = (
                grammar.token(terminal, pattern, position),
                grammar.token(terminal, pattern, position, False),
            )
            for name in grammar.sites_of.get(terminal, ()):
                logs = [0.0] * len(grammar.statistics)
                grammar.weigh(logs, name, values, scored | {"symbol": math.nan}, lenient=True)
                yield ("density", name), logs
        if edit:
            return
    if terminal in grammar.sites_of:
        values = scored = grammar.token(terminal, pattern, position)
        if _GAPS:
            scored = grammar.token(terminal, pattern, position, False)
        for (_, name), weights in _node_factors(grammar, terminal, values, scored):
            yield ("token density", name, position + 1), weights


def _total(grammar: _Grammar, factors: Any) -> list[float]:
    scores = map(sum, zip([0.0] * len(grammar.statistics), *[logs for _, logs in factors]))
    return [score if score > _ZERO else _ZERO for score in scores]
