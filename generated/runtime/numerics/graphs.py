# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Reachability and strongly connected components, for the engines and the compiler's analyses."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> dict[Vertex, Vertex | None]:
    """Every node that the roots reach, breadth first, with the node that it was first reached from."""
    found: dict[Vertex, Vertex | None] = dict.fromkeys(roots)
    queue = list(found)
    for node in queue:
        for successor in successors(node):
            if successor not in found:
                found[successor] = node
                queue.append(successor)
    return found


def strong_components(roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> list[list[Vertex]]:
    """The strongly connected components that the roots reach, each after those that it points to."""
    found: list[list[Vertex]] = []
    depths: dict[Vertex, int] = {}  # -1 once a node is in a component
    open_nodes: list[Vertex] = []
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
