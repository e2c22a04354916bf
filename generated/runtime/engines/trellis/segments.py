# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""One class's automaton as a hidden semi-Markov model: forward and backward, a segment at a time.

A hub is a state with more than one way in. From a hub to any other state there is only one path, a segment, whose
weight at every place is known before the recursion starts. A gate gathers the segments that go on to the hubs alike,
such as all the counts of one repeat. So a token takes two small sums: from hubs to gates, and from gates to hubs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...core.values import LOG_ZERO
from ...numerics.arrays import Floats, np
from ...numerics.semirings import Semiring
from ..automaton import Edge

_SEGMENT_BLOCK = 200_000  # states times tokens that are weighed at once
_FEWEST_IN_BLOCK = 256  # tokens, to repay the calls for each state
TokenLogs = Callable[[int, int], "Floats"]  # from one token to before another, by terminal and token


class Segment(NamedTuple):
    """The path to a state. It extends the segment `parent` by `edge`; a hub's own has neither."""

    state: str
    hub: int
    length: int
    parent: int = -1
    edge: Edge | None = None
    log: float = 0.0


class Ending(NamedTuple):
    """A segment that can leave for hubs. `edges` has its own edge for each crossing of its gate."""

    segment: int
    gate: int
    log: float
    edges: list[Edge]


class Crossing(NamedTuple):
    gate: int
    hub: int
    terminal: int
    log: float


class Gather:
    """For each target, the sum of some terms. A term is a weight times a value from some rows back."""

    def __init__(self, count: int, targets: Sequence[int], sources: Sequence[int]) -> None:
        idle = sorted(set(range(count)).difference(targets))  # each gets a term of no weight
        every = np.array([*targets, *idle], np.intp)
        self.order = np.argsort(every, kind="stable")
        self.targets = every[self.order]
        self.sources = np.array([*sources, *[0] * len(idle)], np.intp)[self.order]
        self.starts = self.targets.searchsorted(np.arange(count))
        self.is_idle = self.order >= len(targets)

    def terms(self, weights: Floats) -> Floats:
        """From terms by rows, as they were given, to rows by terms in order."""
        found: Floats = weights.take(self.order, axis=0, mode="clip").T.copy()
        found[:, self.is_idle] = LOG_ZERO
        return found


class Stretch(NamedTuple):
    """A pass over the places from `first` on, in the order of time. The logs in it lack `scale`."""

    first: int
    scale: float
    hubs: Floats
    gates: Floats
    by_ending: Floats  # the terms of the two sums
    by_crossing: Floats


class Segments:
    """Hub 0 is the start and hub 1 the end, which is reached by reading `$` after the last token."""

    def __init__(self, edges: Iterable[tuple[Edge, float]]) -> None:
        leaving: dict[str, list[tuple[Edge, float]]] = {}
        for edge, log in edges:
            if log > LOG_ZERO:
                leaving.setdefault(edge.source, []).append((edge, log))
        entries = Counter(edge.target for each in leaving.values() for edge, _ in each)
        names = dict.fromkeys(["start", "$", *(state for state, count in entries.items() if count > 1)])
        self.hubs = {name: hub for hub, name in enumerate(names)}
        terminals = dict.fromkeys(["$", *(edge.terminal for each in leaving.values() for edge, _ in each)])
        self.terminals = {name: row for row, name in enumerate(terminals)}
        self.segments = [Segment(name, hub, 0) for name, hub in self.hubs.items()]
        self.endings: list[Ending] = []
        self.crossings: list[Crossing] = []
        self.gates: dict[tuple[tuple[str, str, float], ...], int] = {}
        for number, segment in enumerate(self.segments):
            onward = leaving.get(segment.state, [])
            for edge, log in (each for each in onward if each[0].target not in self.hubs):
                self.segments.append(Segment(edge.target, segment.hub, segment.length + 1, number, edge, log))
            if exits := [each for each in onward if each[0].target in self.hubs]:
                self._add_ending(number, sorted(exits, key=lambda each: (each[0].terminal, each[0].target, each[1])))
        self.depth = max(segment.length for segment in self.segments) + 1
        self.width = len(self.hubs) + len(self.gates)
        self.block = max(_SEGMENT_BLOCK // (len(self.segments) + len(self.crossings)), _FEWEST_IN_BLOCK)
        self._index()

    def _add_ending(self, segment: int, exits: list[tuple[Edge, float]]) -> None:
        own = exits[0][1]
        key = tuple((edge.terminal, edge.target, round(log - own, 11)) for edge, log in exits)
        if key not in self.gates:
            gate = self.gates[key] = len(self.gates)
            self.crossings += [
                Crossing(gate, self.hubs[e.target], self.terminals[e.terminal], x - own) for e, x in exits
            ]
        self.endings.append(Ending(segment, self.gates[key], own, [edge for edge, _ in exits]))

    def _index(self) -> None:
        """A window has the last rows of values, and a row has the hubs and then the gates."""
        hubs = len(self.hubs)
        gates = len(self.gates)
        now = self.depth * self.width
        ends = [(self.segments[each.segment], each.gate) for each in self.endings]
        self.into_gates = Gather(gates, [g for _, g in ends], [now - s.length * self.width + s.hub for s, _ in ends])
        self.out_of_hubs = Gather(
            hubs, [s.hub for s, _ in ends], [now - s.length * self.width + hubs + gate for s, gate in ends]
        )
        before = now - self.width
        crossings = self.crossings
        self.into_hubs = Gather(hubs, [c.hub for c in crossings], [before + hubs + c.gate for c in crossings])
        self.out_of_gates = Gather(gates, [c.gate for c in crossings], [before + c.hub for c in crossings])
        self._ending_rows = np.array([each.segment for each in self.endings], np.intp)
        self._ending_logs = np.array([each.log for each in self.endings])[:, None]
        self._crossing_rows = np.array([each.terminal for each in crossings], np.intp)
        self._crossing_logs = np.array([each.log for each in crossings])[:, None]
        self._extensions = [
            (number, each.parent, each.length, self.terminals[each.edge.terminal], each.log)
            for number, each in enumerate(self.segments)
            if each.edge
        ]

    def forward(self, semiring: Semiring, token_logs: TokenLogs, size: int) -> Iterator[Stretch]:
        """The weight of the paths from the start to each hub and gate, at the places up to that after `$`."""
        values = np.full((self.depth + min(self.block, size + 2), self.width), LOG_ZERO)
        weights = np.zeros((len(self.segments), len(values) - self.depth + 1))  # by the place where a segment ends
        # The start has no way in. Its idle term reads the oldest row, which no segment is long enough to read.
        values[0, 0] = 0.0
        scale = 0.0
        for first in range(0, size + 2, self.block):
            count = min(self.block, size + 2 - first)
            emitted = token_logs(first - 1, first + count - 1)
            weights[:, 0] = weights[:, -1]
            for number, parent, _, terminal, log in self._extensions:
                np.add(weights[parent, :count], emitted[terminal] + log, out=weights[number, 1 : count + 1])
            crossing = self.into_hubs.terms(emitted[self._crossing_rows] + self._crossing_logs)
            ending = self.into_gates.terms(weights[self._ending_rows, 1 : count + 1] + self._ending_logs)
            hubs, gates = np.split(values[self.depth :][:count], [len(self.hubs)], axis=1)
            crossing[0, 0] = LOG_ZERO if first else 0.0
            self._recur(semiring, values, (self.into_hubs, crossing, hubs), (self.into_gates, ending, gates))
            yield Stretch(first, scale, hubs, gates, ending, crossing)
            scale += self._carry(values, count)

    def backward(self, semiring: Semiring, token_logs: TokenLogs, size: int) -> Iterator[Stretch]:
        """The weight of the paths from each hub and gate to the end, at the places from that of `$` down to 0."""
        values = np.full((self.depth + min(self.block, size + 1), self.width), LOG_ZERO)
        values[self.depth - 1, 1] = 0.0
        scale = 0.0
        for past in range(size + 1, 0, -self.block):
            count = min(self.block, past)
            emitted = token_logs(past - count, past + self.depth)
            weights = np.zeros((len(self.segments), count))  # by the place where a segment starts
            for number, parent, length, terminal, log in self._extensions:
                np.add(weights[parent], emitted[terminal, length - 1 :][:count] + log, out=weights[number])
            crossing = self.out_of_gates.terms((emitted[self._crossing_rows, :count] + self._crossing_logs)[:, ::-1])
            ending = self.out_of_hubs.terms((weights[self._ending_rows] + self._ending_logs)[:, ::-1])
            hubs, gates = np.split(values[self.depth :][:count], [len(self.hubs)], axis=1)
            self._recur(semiring, values, (self.out_of_gates, crossing, gates), (self.out_of_hubs, ending, hubs))
            yield Stretch(past - count, scale, hubs[::-1], gates[::-1], ending[::-1], crossing[::-1])
            scale += self._carry(values, count)

    def _recur(
        self, semiring: Semiring, values: Floats, one: tuple[Gather, Floats, Floats], two: tuple[Gather, Floats, Floats]
    ) -> None:
        """Fills in a row at a time, by two sums. Each has weights, which become its terms, and its part of the rows."""
        span = (self.depth + 1) * self.width
        windows = np.lib.stride_tricks.sliding_window_view(values.ravel(), span)[:: self.width]
        first_sources, first_starts = one[0].sources, one[0].starts
        second_sources, second_starts = two[0].sources, two[0].starts
        total = semiring.plus.reduceat
        for window, first_terms, first_sums, second_terms, second_sums in zip(windows, *one[1:], *two[1:]):
            first_terms += window[first_sources]
            total(first_terms, first_starts, 0, None, first_sums)
            second_terms += window[second_sources]
            total(second_terms, second_starts, 0, None, second_sums)

    def _carry(self, values: Floats, count: int) -> float:
        """Moves the last rows to the top, less their largest value, so that rounding stays small."""
        rows = values[count : count + self.depth]
        top = float(rows.max(initial=-1e300))
        values[: self.depth] = rows - top
        return top
