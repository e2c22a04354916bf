# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The best path through a long sequence, which leaves the background for a class and comes back any number of times.

It is Viterbi's algorithm on pieces of the sequence in lockstep. A piece starts early from nothing, and has usually
forgotten that by its first token. One that has not is run again from where the piece before it ended, so the result
is that of a single pass. Values are multiples of a power of two, so sums are exact and can be compared for equality.

A value is complex: the score against the best path that is in the background now, and the token where the occurrence
began. NumPy orders complex numbers by their real parts first, so one `maximum` keeps both.
"""

from __future__ import annotations

from typing import Any

from ..batch.columns import token_logs
from ..batch.table import Table
from ..core.channel import INSERTED
from ..core.values import LOG_ZERO, Array
from ..engines.trellis.emissions import Emissions
from ..flags import HAS_ERRORS
from ..numerics.arrays import np
from ..streams.languages import Language

_GRAIN = 2.0**26
_RUN_UP = 128  # tokens before a piece
_LOCKSTEP_VALUES = 24_000  # in one array of a step, so that it stays in the processor's cache


def _on_grid(logs: Any) -> Array:
    return np.rint(np.multiply(logs, _GRAIN)) / _GRAIN


class _Fan:
    """Arcs (source, row of emissions, target, log), in layers: layer r has the r-th arc into each target."""

    def __init__(self, arcs: list[tuple[int, int, int, float]]) -> None:
        into: dict[int, list[Any]] = {}
        for arc in arcs:
            into.setdefault(arc[2], []).append(arc)
        groups = sorted(into.values(), key=len, reverse=True)
        layers = [[group[r] for group in groups if len(group) > r] for r in range(len(groups[0]) if groups else 0)]
        self.sizes, self.targets = list(map(len, layers)), np.array([group[0][2] for group in groups], int)
        columns = np.reshape([arc for layer in layers for arc in layer], (-1, 4)).T
        (self.sources, self.rows), self.logs = columns[:2].astype(int), _on_grid(columns[3])[:, None]

    def best(self, values: Array, logs: Array) -> Array:
        """The best way into each target."""
        ways, done = values.take(self.sources, axis=0), len(self.targets)
        ways.real += logs
        for size in self.sizes[1:]:
            np.maximum(ways[:size], ways[done : done + size], out=ways[:size])
            done += size
        return ways[: len(self.targets)]


class ScanViterbi:
    """`entry` has the log for starting each class, and `background` the log of each token."""

    def __init__(self, language: Language, table: Table, background: Array, entry: list[float]) -> None:
        self.grammar, self.table, self.background = language.grammar, table, background
        names, classes = list(self.grammar.terminals), len(entry)
        self.emissions = Emissions(self.grammar, [names] * classes)
        self.by_symbol = [self.emissions.by_symbol(table.vocabulary)]
        reads = [(k, name) for k in range(classes) for name in names]
        if HAS_ERRORS and self.grammar.has_errors:
            inserted = np.transpose([self.grammar.channels.logs("insert", "", symbol) for symbol in table.vocabulary])
            self.by_symbol += [self.emissions.by_symbol(table.vocabulary, "substitute"), inserted[:, None]]
            reads += [(k, f"substitute {name}") for k, name in reads] + [(k, INSERTED) for k in range(classes)]
        rows, first, starts = {read: row for row, read in enumerate(reads)}, 1, dict[int, float]()
        arcs: dict[Any, list[Any]] = {"": [], "$": [], None: []}
        machines: Any = language.followers
        for k, machine in enumerate(machines):  # node 0 is where every class ends
            starts |= {first + node: entry[k] + log for node, log in machine.first.items()}
            for source, read, target, log in machine.arcs:
                end = (0, log + machine.unseen["$"]) if read == "$" else (first + target, log)
                arcs.get(read, arcs[""]).append((first + source, rows.get((k, read), 0), *end))
            first += machine.size
        self.reading, self.ending, self.skipping = map(_Fan, arcs.values())
        self.size, self.entered, self.entry = first, list(starts), _on_grid(list(starts.values()))[:, None]
        self.began = np.full(len(table.codes), -1)  # for each token, the start of an occurrence that ends with it

    def emitted(self, index: Array) -> Array:
        """What some tokens weigh under each read, against the background."""
        parts = [logs.take(self.table.codes[index], axis=2) for logs in self.by_symbol]
        if self.emissions.has_densities:
            parts[0] += self.emissions.densities(self.table, index)
        if HAS_ERRORS and self.grammar.has_errors and self.emissions.has_densities:
            parts[1] += self.emissions.densities(self.table, index, substituted=True)
            sites = self.grammar.sites_of.get(INSERTED, ())
            parts[2] += token_logs(self.grammar, self.table, INSERTED, index, sites)[:, None]
        logs = np.concatenate([part.reshape(-1, len(index)) for part in parts]) - self.background[index]
        return np.fmax(_on_grid(logs), LOG_ZERO)

    def run(self, values: Array, firsts: Array, steps: int) -> Array:
        """Takes nodes by pieces over some tokens. A piece that passes the end reads the last token again."""
        last, block = len(self.began) - 1, _LOCKSTEP_VALUES // (len(self.reading.rows) * len(firsts)) + 1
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
            if HAS_ERRORS and self.grammar.has_errors:
                self.skip(values)
            (ended,) = self.ending.best(values, self.ending.logs)
            began[step] = np.where(ended.real > 0, ended.imag, -1)
            values.real -= np.maximum(ended.real, 0)
        index = firsts + np.arange(steps)[:, None]
        self.began[index[index <= last]] = began[index <= last]
        return values

    if HAS_ERRORS:

        def skip(self, values: Array) -> None:
            """Any number of deletions."""
            fan = self.skipping
            while ((found := fan.best(values, fan.logs)).real > (old := values[fan.targets]).real).any():
                values[fan.targets] = np.where(found.real > old.real, found, old)

    def settle(self, size: int) -> None:
        """Fills in `began`. In a piece, -2 - n first stands for the start that node n brought into it."""
        pieces = max(min(size // (4 * _RUN_UP), _LOCKSTEP_VALUES // len(self.reading.rows)), 1)
        firsts = np.arange(0, size, steps := -(-size // pieces))
        before, marks = np.full((self.size, len(firsts)), LOG_ZERO), -1j * np.arange(2, self.size + 2)[:, None]
        if len(firsts) > 1:
            before[:, 1:] = self.run(before[:, 1:] + marks, firsts[1:] - _RUN_UP, _RUN_UP).real
        after, todo, passes = before + marks, np.arange(len(firsts)), 0
        while len(todo):
            after[:, todo] = self.run(before[:, todo] + marks, firsts[todo], steps)
            todo, passes = np.flatnonzero((before[:, 1:] != after.real[:, :-1]).any(axis=0)) + 1, passes + 1
            if passes > 2:  # it forgets slowly, so a piece waits for the one before it
                todo = todo[np.diff(todo, prepend=-1) > 1]
            before[:, todo] = after.real[:, todo - 1]
        brought = np.zeros(self.size, int)
        for began, taken in zip(np.split(self.began, firsts[1:]), after.imag.T.astype(int)):
            for starts in began, taken:
                starts[starts < -1] = brought[-2 - starts[starts < -1]]
            brought = taken

    def spans(self) -> Array:
        size, spans = len(self.began), list[tuple[int, int]]()
        if size and len(self.ending.rows) and len(self.reading.rows):
            self.settle(size)
        latest = np.maximum.accumulate(np.where(self.began >= 0, np.arange(size), -1))
        while size and (end := latest[size - 1] + 1):
            spans.append((size := self.began[end - 1], end))
        return np.array(spans[::-1], int).reshape(-1, 2).T
