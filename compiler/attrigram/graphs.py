"""Graph algorithms for the analyses. None recurses, and none depends on hash order."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from attrigram_templates.runtime.numerics.graphs import reachable
from attrigram_templates.runtime.numerics.graphs import strong_components as components

__all__ = ["components", "derivable", "path", "reachable"]

T = TypeVar("T", bound=Hashable)


def path(found: Mapping[T, T | None], end: T) -> list[T]:
    """The shortest way from a root of `reachable` to `end`."""
    nodes = [end]
    while (previous := found[nodes[-1]]) is not None:
        nodes.append(previous)
    return nodes[::-1]


def derivable(productions: Sequence[tuple[T, Sequence[T]]], given: Iterable[T] = ()) -> dict[T, int | None]:
    """The symbols that derive a string of `given` ones, each with the index of a production that does so."""
    waiting: dict[T, list[int]] = {}
    for index, (_, body) in enumerate(productions):
        for symbol in body:
            waiting.setdefault(symbol, []).append(index)
    missing = [len(body) for _, body in productions]
    found: dict[T, int | None] = dict.fromkeys(given)
    for index, (head, body) in enumerate(productions):
        if not body:
            found.setdefault(head, index)
    queue = list(found)
    for symbol in queue:
        for index in waiting.get(symbol, ()):
            missing[index] -= 1
            head = productions[index][0]
            if not missing[index] and head not in found:
                found[head] = index
                queue.append(head)
    return found
