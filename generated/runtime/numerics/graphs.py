# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Strongly connected components, for the forest's cycles and the compiler's analyses."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_T = TypeVar("_T", bound=Hashable)


def strong_components(roots: Iterable[_T], successors: Callable[[_T], Iterable[_T]]) -> list[list[_T]]:
    """The strongly connected components that the roots reach, each after those that it points to."""
    found: list[list[_T]] = []
    depths: dict[_T, int] = {}  # -1 once a node is in a component
    open_nodes: list[_T] = []
    bounds: list[int] = []
    walk = [(-1, iter(roots))]
    while walk:
        depth, rest = walk[-1]
        for node in rest:
            seen = depths.get(node)
            if seen is None:
                depths[node] = len(open_nodes)
                bounds.append(len(open_nodes))
                walk.append((len(open_nodes), iter(successors(node))))
                open_nodes.append(node)
                break
            while 0 <= seen < bounds[-1]:
                bounds.pop()
        else:
            walk.pop()
            if bounds and bounds[-1] == depth:
                found.append(open_nodes[bounds.pop() :])
                del open_nodes[depth:]
                for node in found[-1]:
                    depths[node] = -1
    return found
