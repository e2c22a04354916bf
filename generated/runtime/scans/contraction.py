# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The best paths along silent arcs in few parallel steps, by cyclic reduction.

Each round takes out nodes that are not neighbours, and joins the arcs through them, so a chain is halved. Values go
out from those nodes round by round, and then come back to them in the opposite order.
"""

from collections import defaultdict
from collections.abc import Iterable

from ..core.values import LOG_ZERO

SilentArc = tuple[int, int, float]  # source, target, log


def contraction_steps(arcs: Iterable[SilentArc]) -> list[list[SilentArc]]:
    """Relaxing the arcs of each step in turn is the same as following any number of `arcs`, which have no cycle."""
    leaving = defaultdict[int, dict[int, float]](dict)
    entering = defaultdict[int, dict[int, float]](dict)

    def join(source: int, target: int, log: float) -> None:
        if log > leaving[source].get(target, LOG_ZERO):
            leaving[source][target] = entering[target][source] = log

    def added_arcs(node: int) -> int:
        return (len(entering[node]) - 1) * (len(leaving[node]) - 1) - 1

    for arc in arcs:
        join(*arc)
    outward: list[list[SilentArc]] = []
    inward: list[list[SilentArc]] = []
    while nodes := [node for node in {**leaving, **entering} if leaving[node] or entering[node]]:
        most = max(min(map(added_arcs, nodes)), 0)
        neighbours: set[int] = set()
        outward.append([])
        inward.append([])
        for node in sorted(nodes, key=added_arcs):
            if node in neighbours or added_arcs(node) > most:
                continue
            before = entering.pop(node)
            after = leaving.pop(node)
            neighbours.update(before, after)
            for target, log in after.items():
                outward[-1].append((node, target, log))
                del entering[target][node]
            for source, first in before.items():
                inward[-1].append((source, node, first))
                del leaving[source][node]
                for target, second in after.items():
                    join(source, target, first + second)
    return [step for step in outward + inward[::-1] if step]
