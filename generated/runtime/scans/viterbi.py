# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The best path through a long sequence, which leaves the background for a class and comes back any number of times.

It is Viterbi's algorithm on pieces of the sequence in lockstep. A piece starts early from nothing, and has usually
forgotten that by its first token. One that has not is run again from where the piece before it ended, so the result
is that of a single pass. Values are multiples of a power of two, so sums are exact and can be compared for equality.

A value is complex: the score against the best path that is in the background now, and the token where the occurrence
began. NumPy orders complex numbers by their real parts first, so one `maximum` keeps both.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..batch.table import Table
from ..core.values import LOG_ZERO
from ..engines.trellis.emissions import Reads
from ..flags import HAS_ERRORS, HAS_SILENT_STATES
from ..numerics.arrays import Complexes, Floats, Integers, np
from ..streams.languages import Language
from ..streams.prefix_automaton import PrefixAutomaton
from .contraction import contraction_steps

_GRAIN = 2.0**26
_RUN_UP = 128  # tokens before a piece
_LOCKSTEP_VALUES = 24_000  # in one array of a step, so that it stays in the processor's cache
_ScanArc = tuple[int, int, int, float]  # source, row of emissions, target and log


def _on_grid(logs: Floats | Sequence[float]) -> Floats:
    rounded: Floats = np.rint(np.multiply(logs, _GRAIN)) / _GRAIN
    return rounded


class _Fan:
    """Arcs in layers: layer r has the r-th arc into each target."""

    def __init__(self, arcs: list[_ScanArc]) -> None:
        into: dict[int, list[_ScanArc]] = {}
        for arc in arcs:
            into.setdefault(arc[2], []).append(arc)
        groups = sorted(into.values(), key=len, reverse=True)
        layers = [[group[r] for group in groups if len(group) > r] for r in range(len(groups[0]) if groups else 0)]
        self.sizes = list(map(len, layers))
        self.targets = np.array([group[0][2] for group in groups], int)
        columns = np.reshape([arc for layer in layers for arc in layer], (-1, 4)).T
        self.sources: Integers = columns[0].astype(int)
        self.rows: Integers = columns[1].astype(int)
        self.logs = _on_grid(columns[3])[:, None]

    def best(self, values: Complexes, logs: Floats) -> Complexes:
        """The best way into each target."""
        ways: Complexes = values.take(self.sources, axis=0)
        ways.real += logs
        done = len(self.targets)
        for size in self.sizes[1:]:
            np.maximum(ways[:size], ways[done : done + size], out=ways[:size])
            done += size
        return ways[: len(self.targets)]


class ScanViterbi:
    """`entry` has the log for starting each class, and `background` the log of each token."""

    def __init__(self, language: Language, table: Table, background: Floats, entry: list[float]) -> None:
        self.table = table
        self.background = background
        self.reads = Reads(language.grammar, list(language.grammar.terminals))
        self.size = 0
        starts: dict[int, float] = {}
        reading: list[_ScanArc] = []
        ending: list[_ScanArc] = []
        skipping: list[_ScanArc] = []
        for k, automaton in enumerate(language.followers):
            assert isinstance(automaton, PrefixAutomaton)
            first = self.size
            starts |= {first + node: entry[k] + log for node, log in automaton.first.items()}
            for source, target, log, step, _ in automaton.reading:
                if step == "$":
                    ending.append((first + source, 0, 0, log + automaton.unseen["$"]))
                else:
                    row = k * len(self.reads.rows) + self.reads.rows[step]
                    reading.append((first + source, row, first + target, log))
            skipping += [(first + arc.source, 0, first + arc.target, arc.log) for arc in automaton.deleting]
            self.size += automaton.size
        self.reading = _Fan(reading)
        self.ending = _Fan(ending)
        self.silent_steps: list[_Fan] = []
        if HAS_SILENT_STATES and language.name == "silent":
            logs = _on_grid([log for *_, log in skipping]).tolist()
            steps = contraction_steps((source, target, log) for (source, _, target, _), log in zip(skipping, logs))
            self.silent_steps = [_Fan([(source, 0, target, log) for source, target, log in step]) for step in steps]
            skipping = []
        self.skipping = _Fan(skipping)
        self.entered = list(starts)
        self.entry = _on_grid(list(starts.values()))[:, None]
        self.began = np.full(len(table.codes), -1)  # for each token, the start of an occurrence that ends with it

    def emitted(self, index: Integers) -> Floats:
        """What some tokens weigh under each read, against the background."""
        logs = self.reads.logs(self.table, index).reshape(-1, len(index))
        logs -= self.background[index]
        return np.fmax(_on_grid(logs), LOG_ZERO)

    def run(self, values: Complexes, firsts: Integers, steps: int) -> Complexes:
        """Takes nodes by pieces over some tokens. A piece that passes the end reads the last token again."""
        last = len(self.began) - 1
        block = _LOCKSTEP_VALUES // (len(self.reading.rows) * len(firsts)) + 1
        began = np.empty((steps, len(firsts)), int)
        for step in range(steps):
            if step % block == 0:
                index = np.minimum(firsts + np.arange(step, min(step + block, steps))[:, None], last)
                logs = self.emitted(index.ravel()).take(self.reading.rows, axis=0) + self.reading.logs
                logs = logs.reshape(-1, *index.shape)
            values[self.entered] = np.maximum(values[self.entered], self.entry + 1j * (firsts + step))
            found = self.reading.best(values, logs[:, step % block])
            values.fill(LOG_ZERO)
            values[self.reading.targets] = found
            if HAS_ERRORS and self.skipping.sizes:
                self.skip(values)
            if HAS_SILENT_STATES:
                for fan in self.silent_steps:
                    values[fan.targets] = np.maximum(values[fan.targets], fan.best(values, fan.logs))
            (ended,) = self.ending.best(values, self.ending.logs)
            began[step] = np.where(ended.real > 0, ended.imag, -1)
            values.real -= np.maximum(ended.real, 0)
        index = firsts + np.arange(steps)[:, None]
        self.began[index[index <= last]] = began[index <= last]
        return values

    if HAS_ERRORS:

        def skip(self, values: Complexes) -> None:
            """Any number of deletions."""
            fan = self.skipping
            while True:
                old = values[fan.targets]
                found = fan.best(values, fan.logs)
                is_better = found.real > old.real
                if not is_better.any():
                    return
                values[fan.targets] = np.where(is_better, found, old)

    def settle(self, size: int) -> None:
        """Fills in `began`.

        A piece does not know where the paths that enter it began, so it notes -2 - n for the one that entered at
        node n. The last loop looks these up in the piece before.
        """
        pieces = max(min(size // (4 * _RUN_UP), _LOCKSTEP_VALUES // len(self.reading.rows)), 1)
        steps = -(-size // pieces)
        firsts = np.arange(0, size, steps)
        before = np.full((self.size, len(firsts)), LOG_ZERO)
        marks = -1j * np.arange(2, self.size + 2)[:, None]
        if len(firsts) > 1:
            before[:, 1:] = self.run(before[:, 1:] + marks, firsts[1:] - _RUN_UP, _RUN_UP).real
        after = before + marks
        todo = np.arange(len(firsts))
        passes = 0
        while len(todo):
            after[:, todo] = self.run(before[:, todo] + marks, firsts[todo], steps)
            todo = np.flatnonzero((before[:, 1:] != after.real[:, :-1]).any(axis=0)) + 1
            passes += 1
            if passes > 2:  # it forgets slowly, so a piece waits for the one before it
                todo = todo[np.diff(todo, prepend=-1) > 1]
            before[:, todo] = after.real[:, todo - 1]
        brought = np.zeros(self.size, int)
        for began, taken in zip(np.split(self.began, firsts[1:]), after.imag.T.astype(int)):
            for starts in began, taken:
                starts[starts < -1] = brought[-2 - starts[starts < -1]]
            brought = taken

    def spans(self) -> Integers:
        size = len(self.began)
        spans: list[tuple[int, int]] = []
        if size and len(self.ending.rows) and len(self.reading.rows):
            self.settle(size)
        latest = np.maximum.accumulate(np.where(self.began >= 0, np.arange(size), -1))
        while size and (end := latest[size - 1] + 1):
            size = self.began[end - 1]
            spans.append((size, end))
        return np.array(spans[::-1], int).reshape(-1, 2).T
