# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""An automaton with silent edges, as a hidden Markov model whose nodes either read a token or are silent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...core.values import LOG_ZERO
from ...numerics.arrays import Floats, Integers, np
from ...numerics.graphs import strong_components
from ..automaton import SILENT, Edge

EnteringArcs = dict[int, list[tuple[int, float]]]  # the source and log of each arc into a node


class Network(NamedTuple):
    """Node 0 is the start when it is left, and the end when it is entered. It counts as a node that reads.

    The first arcs stand for the automaton's edges, in their order. Each of the others leaves a node that reads.
    """

    terminals: list[str]
    reads: Integers  # each node's place in `terminals`; -1 for node 0 and for the silent nodes
    sources: Integers
    targets: Integers

    def is_silent(self, node: int) -> bool:
        return node > 0 and self.reads[node] < 0

    def reversed(self) -> Network:
        return self._replace(sources=self.targets, targets=self.sources)

    def arc_logs(self, edge_logs: Floats) -> Floats:
        return np.append(edge_logs, np.zeros(len(self.sources) - len(edge_logs)))


def network_of(edges: Sequence[Edge]) -> Network:
    """States become silent nodes. Edges that read one terminal on their way to one state share a node."""
    nodes = {(SILENT, "$"): 0, (SILENT, "start"): 1}
    arcs = []
    for edge in edges:
        source = nodes.setdefault((SILENT, edge.source), len(nodes))
        terminal = SILENT if edge.terminal == "$" else edge.terminal
        arcs.append((source, nodes.setdefault((terminal, edge.target), len(nodes))))
    arcs.append((0, 1))
    arcs += [(node, nodes[SILENT, state]) for (terminal, state), node in nodes.items() if terminal != SILENT]
    terminals = list(dict.fromkeys(terminal for terminal, _ in nodes if terminal != SILENT))
    places = {terminal: place for place, terminal in enumerate(terminals)}
    reads = np.array([places.get(terminal, -1) for terminal, _ in nodes])
    sources, targets = np.array(arcs).T
    return Network(terminals, reads, sources, targets)


def entering_arcs(network: Network, logs: Floats) -> EnteringArcs:
    """For the nodes that the start reaches, breadth first."""
    leaving: dict[int, list[tuple[int, float]]] = {}
    for source, target, log in zip(network.sources.tolist(), network.targets.tolist(), logs.tolist()):
        if log > LOG_ZERO:
            leaving.setdefault(source, []).append((target, log))
    entering: EnteringArcs = {0: []}
    queue = [0]
    for source in queue:
        for target, log in leaving.get(source, ()):
            if target not in entering:
                queue.append(target)
            entering.setdefault(target, []).append((source, log))
    return entering


def without_relays(network: Network, entering: EnteringArcs) -> EnteringArcs:
    """Bypasses each silent node that has only one arc into it."""
    relays: dict[int, tuple[int, float]] = {}

    def origin(source: int, log: float) -> tuple[int, float]:
        earlier, before = relays.get(source, (source, 0.0))
        return earlier, before + log

    for node, arcs in entering.items():  # breadth first, so an only source comes earlier
        if len(arcs) == 1 and network.is_silent(node):
            relays[node] = origin(*arcs[0])
    return {node: [origin(*arc) for arc in arcs] for node, arcs in entering.items() if node not in relays}


def solving_order(network: Network, entering: EnteringArcs) -> list[int]:
    """Each node after its silent sources, and close to them, so that few values are needed far from their block."""
    needs = {node: {source: 0 for source, _ in arcs if network.is_silent(source)} for node, arcs in entering.items()}
    readers = [node for node in entering if node and not network.is_silent(node)]
    depth_first = strong_components([*readers, *entering], needs.__getitem__)
    ranks = {node: rank for rank, (node,) in enumerate(depth_first)}
    for node in entering:
        if needs[node] and not network.is_silent(node):
            ranks[node] = max(ranks[source] for source in needs[node])
    return sorted(entering, key=lambda node: (ranks[node], not network.is_silent(node)))
