# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The attributes of a derivation in which some are inherited."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .values import attempt

if TYPE_CHECKING:
    from .derivations import Visit
    from .grammar import Grammar
    from .rules import Production

Tour = list[tuple[int | None, str, str]]


class NotYet(Exception):
    """An equation reads an attribute that another node has still to set."""


def tour_of(production: Production) -> Tour:
    """For each equation: the child that it sets, if any, the key, and its target. A child's turn has no target.

    That turn comes as soon as the child has all that it inherits.
    """
    tour: Tour = []
    for target in production.equations:
        name, _, key = target.partition(".")
        is_inherited = key and name in production.children
        tour.append((production.children[name], key, target) if is_inherited else (None, target, target))
    for child in reversed(range(len(production.symbols))):
        tour.insert(max((i + 1 for i, stop in enumerate(tour) if stop[0] == child), default=0), (child, "", ""))
    return tour


def settle(grammar: Grammar, visits: list[Visit]) -> None:
    """One tour of the tree sets nearly all. A node with an equation that had to wait is looked at again."""
    tours = grammar.tours
    waiting = []
    path = [(visits[-1], iter(tours[visits[-1].step.text]))]
    while path:
        visit, stops = path[-1]
        for child, key, target in stops:
            node = visit if child is None else visit.children[child]
            if target:
                try:
                    node[key] = attempt(grammar.productions[visit.step.text].equations[target], visit)
                except NotYet:
                    waiting.append(visit)
            elif node.step.kind == "alternative":
                path.append((node, iter(tours[node.step.text])))
                break
        else:
            path.pop()
    if waiting:
        _settle_rest(grammar, {id(child): visit for visit in visits for child in visit.children}, waiting[::-1])


def _settle_rest(grammar: Grammar, parents: dict[int, Visit], todo: list[Visit]) -> None:
    """Runs each equation once its inputs are there. A node that gets a new input is woken."""
    while todo:
        visit = todo.pop()
        woken = {}
        for child, key, target in grammar.tours[visit.step.text]:
            node = visit if child is None else visit.children[child]
            if target and key not in node:
                try:
                    node[key] = attempt(grammar.productions[visit.step.text].equations[target], visit)
                except NotYet:
                    continue
                neighbour = parents.get(id(visit)) if node is visit else node
                if neighbour is not None:
                    woken[id(neighbour)] = neighbour
        todo += woken.values()
