# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The attributes and the weights of one derivation.

A derivation is a list of steps in postfix order: a terminal for each token, and an alternative after its
children. Error correction adds `inserted token`, `substitute T` and `delete T`;
`cyclic` adds a last `rotate N`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..flags import (
    HAS_ERRORS,
    HAS_INHERITED,
    HAS_ROTATIONS,
)
from .channel import INSERTED
from .grammar import Grammar, filled
from .inherited import NotYet, settle
from .values import LOG_ZERO, Pattern, attempt, is_true

Factor = tuple[tuple[Any, ...], Sequence[float]]  # its kind and what it is about, and its log in each class
PHRASES = {
    "alternative": "the probability of `{}`",
    "guard": "the guard `{}` of `{}`",
    "density": "the density on `{}`",
    "token density": "the density on `{}` at token {}",
    "edit": "the probability of the edit `{}`",
    "limit": "the limit of edits",
    "rotation": "the choice of a rotation",
}


class Visit(dict[str, Any]):
    """A node's attributes. It is the `v` that equations read: `v["x.length"]` looks at the child `x`."""

    __slots__ = ("step", "span", "children", "names")

    def __init__(self, step: str, span: tuple[int, int], children: Sequence[Visit] = (), names: Any = None) -> None:
        self.step, self.span, self.children, self.names = step, span, children, names

    def __missing__(self, key: str) -> Any:
        if key == "span()":
            return self.span
        name, _, attribute = key.partition(".")
        if HAS_INHERITED and not attribute:
            raise NotYet
        return self.children[self.names[name]][attribute]


def givens_of(grammar: Grammar, pattern: Pattern, key: str = "given {}", defaults: bool = True) -> dict[str, Any]:
    """Equations read `given NAME`, apart from any attribute of that name; the root's densities read `NAME`."""
    values, givens = pattern[1], grammar.givens.items()
    found = {key.format(n): filled(values[n], kind, value if defaults else None) for n, (kind, value) in givens}
    return found | {f"given {name}": values.get(name, math.nan) for name in ("points()", "raw()")}


def evaluate_steps(grammar: Grammar, pattern: Pattern, steps: Sequence[str]) -> list[Visit]:
    """The nodes of a derivation, with the root last."""
    visits, stack, start, position = list[Visit](), list[Visit](), 0, 0
    if HAS_ROTATIONS and steps[-1].startswith("rotate "):
        start = position = int(steps[-1].split()[1])
        steps = steps[:-1]
    givens = givens_of(grammar, pattern)
    for step in steps:
        if HAS_ERRORS and step == INSERTED:
            visits.append(Visit(step, (position, position := position + 1)))
            continue
        if production := grammar.productions.get(step):
            children, stack[first:] = stack[(first := len(stack) - len(production.symbols)) :], []
            visit = Visit(step, (children[0].span[0] if children else start, start), children, production.children)
            visit.update(givens)
            if not grammar.tours:
                for target, equation in production.equations.items():
                    visit[target] = attempt(equation, visit)
        else:
            index = None if step.startswith("delete ") else position % len(pattern[0])
            visit = Visit(step, (start, start := (position := position + (index is not None))))
            visit.update(grammar.token(step.rpartition(" ")[2], pattern, index))
        stack.append(visit)
        visits.append(visit)
    if HAS_INHERITED and grammar.tours:
        settle(grammar, visits)
    if HAS_ERRORS and visits[-1] is not stack[0]:
        visits = [*(visit for visit in visits if visit is not stack[0]), stack[0]]
    return visits


def factors_of(grammar: Grammar, pattern: Pattern, visits: list[Visit]) -> Iterator[Factor]:
    """Each factor of a derivation's weight. Their kinds are the keys of `PHRASES`."""
    size = len(grammar.statistics)
    for visit in visits:
        if production := grammar.productions.get(visit.step):
            yield ("alternative", visit.step), grammar.weights[visit.step]
            for guard in (target for target in production.equations if target.startswith("where ")):
                yield ("guard", guard, production.rule), [0.0 if is_true(visit[guard]) else LOG_ZERO] * size
            if production.rule in grammar.sites_of:
                yield from node_factors(grammar, production.rule, visit, visit)
        if not production:
            yield from token_factors(grammar, pattern, visit.step, visit.span[1] - 1)
    if HAS_ERRORS and grammar.has_errors:
        edits = sum(" " in visit.step for visit in visits)
        yield ("limit",), grammar.channels.ending(edits)
    if HAS_ROTATIONS and grammar.is_cyclic and not grammar.is_least_squares:
        yield ("rotation",), [-math.log(len(pattern[0]) or 1)] * size
    yield from root_factors(grammar, pattern, visits[-1])


def node_factors(grammar: Grammar, owner: str, values: Any, scored: Any) -> Iterator[Factor]:
    for name in grammar.sites_of.get(owner, ()):
        logs = [0.0] * len(grammar.statistics)
        grammar.weigh(logs, name, values, scored)
        yield ("density", name), logs


def root_factors(grammar: Grammar, pattern: Pattern, root: Any) -> Iterator[Factor]:
    values, scored = ({**root, **givens_of(grammar, pattern, "{}", defaults)} for defaults in (True, False))
    return node_factors(grammar, "", values, scored)
    return node_factors(grammar, "", root, root)


def token_factors(grammar: Grammar, pattern: Pattern, step: str, position: int) -> Iterator[Factor]:
    """The weights of the step that reads the token at `position`, or of a deletion after it."""
    position %= len(pattern[0]) or 1
    terminal = step
    if HAS_ERRORS and grammar.has_errors:
        edit, _, terminal = ("insert", "", INSERTED) if step == INSERTED else step.rpartition(" ")
        symbol = None if edit == "delete" else pattern[0][position]
        yield ("edit", step), grammar.channels.logs(edit, terminal, symbol)
        if edit == "insert":
            token = {name: filled(pattern[1][name][position], kind, None) for name, kind in grammar.columns.items()}
            yield from node_factors(grammar, INSERTED, token, token)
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
        scored = grammar.token(terminal, pattern, position, False)
        for (_, name), weights in node_factors(grammar, terminal, values, scored):
            yield ("token density", name, position + 1), weights


def total_logs(grammar: Grammar, factors: Any) -> list[float]:
    scores = map(sum, zip([0.0] * len(grammar.statistics), *[logs for _, logs in factors]))
    return [score if score > LOG_ZERO else LOG_ZERO for score in scores]
