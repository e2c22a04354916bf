# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The best path through silent edges: NumPy marks those that begin a best way to the end, and Python follows them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from ...core.decision import TIE
from ...core.values import LOG_ZERO
from ...numerics.arrays import np
from ...numerics.semirings import VITERBI
from ..automaton import SILENT, Edge
from ..trellis.ties import PathSteps, Ties, Way
from .passes import SilentPasses
from .sweep import TokenRanges, TokenWeights


def best_silent_path(passes: SilentPasses, weights: TokenWeights, edges: Sequence[Edge], ties: Ties) -> PathSteps:
    """For the one pattern of `weights`. It is empty if there is none."""
    sources = passes.network.sources[: len(edges)].tolist()
    nodes = dict(zip((edge.source for edge in edges), sources)) | {"$": 0}
    leaving: dict[int, list[int]] = {}
    for number in reversed(range(len(edges))):
        leaving.setdefault(sources[number], []).append(number)
    marks = _best_edges(passes, weights, list(leaving.values()))
    bits = {number: bit for bit, number in enumerate(chain.from_iterable(leaving.values()))}

    def onward(place: int, node: int) -> list[Way]:
        best = (edges[number] for number in leaving[node] if marks[place][bits[number] // 8] >> bits[number] % 8 & 1)
        return [(edge.terminal, edge.steps, (place + (edge.terminal != SILENT), nodes[edge.target])) for edge in best]

    return ties.first(nodes["start"], onward)


def _best_edges(passes: SilentPasses, weights: TokenWeights, groups: list[list[int]]) -> list[bytes]:
    """For each place, a bit for each edge of each group in turn: whether it leads to the end, and none does better."""
    numbers = np.concatenate(groups)
    sizes = [len(group) for group in groups]
    firsts = np.cumsum(sizes) - sizes
    group_of = np.repeat(np.arange(len(groups)), sizes)
    targets = passes.network.targets[numbers]
    logs = passes.logs[numbers]
    sweep = passes.sweep(VITERBI, 1, keeps_all=True, is_backward=True)
    marks = []
    for frontier in sweep.frontiers(weights, TokenRanges(np.array([0]), np.array([len(weights.codes)]))):
        ways = sweep.node_logs(frontier)[0, targets] + logs
        is_best = (ways >= np.maximum.reduceat(ways, firsts)[group_of] - TIE) & (ways > LOG_ZERO)
        marks.append(np.packbits(is_best, bitorder="little").tobytes())
    return marks[::-1]
