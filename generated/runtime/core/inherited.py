# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The attributes of a derivation in which some are inherited."""

from typing import Any

from .values import attempt

Tour = list[tuple[int | None, str, str]]


class NotYet(Exception):
    """An equation reads an attribute that another node has still to set."""


def tour_of(production: Any) -> Tour:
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


def settle(grammar: Any, visits: list[Any]) -> None:
    """One tour of the tree sets nearly all. A node with an equation that had to wait is looked at again."""
    tours, productions, waiting = grammar.tours, grammar.productions, []
    root = next(visit for visit in reversed(visits) if visit.step in tours)
    path = [(root, iter(tours[root.step]))]
    while path:
        visit, stops = path[-1]
        for child, key, target in stops:
            node = visit if child is None else visit.children[child]
            if target:
                try:
                    node[key] = attempt(productions[visit.step].equations[target], visit)
                except NotYet:
                    waiting.append(visit)
            elif node.step in tours:
                path.append((node, iter(tours[node.step])))
                break
        else:
            path.pop()
    if waiting:
        _settle_rest(grammar, {id(child): visit for visit in visits for child in visit.children}, waiting[::-1])


def _settle_rest(grammar: Any, parents: dict[int, Any], todo: list[Any]) -> None:
    """Runs each equation once its inputs are there. A node that gets a new input is woken."""
    while todo:
        visit = todo.pop()
        woken = {}
        for child, key, target in grammar.tours[visit.step]:
            node = visit if child is None else visit.children[child]
            if target and key not in node:
                try:
                    node[key] = attempt(grammar.productions[visit.step].equations[target], visit)
                except NotYet:
                    continue
                if (neighbour := parents.get(id(visit)) if node is visit else node) is not None:
                    woken[id(neighbour)] = neighbour
        todo += woken.values()
