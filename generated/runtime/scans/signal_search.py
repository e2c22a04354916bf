# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The search of a signal. Each span that is proposed is cut out, and goes through the front end by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ..batch.table import Table, tabulate
from ..core.grammar import ANY_OTHER
from ..core.records import read_record
from ..core.values import Pattern, Refusal
from ..front.pipeline import Front
from ..front.runs import GAP_SYMBOL
from ..front.tables import level_table
from ..numerics.arrays import Booleans, Integers, np
from ..numerics.offsets import offsets_of
from .background import Background
from .search import Search

if TYPE_CHECKING:
    from ..front.signals import Signal

_SAMPLED_WINDOWS = 200  # for the background
_STRIDES_IN_A_WINDOW = 32


class SignalSearch(Search):
    """Where a token does not depend on where its pattern begins, the whole signal's tokens show where to look.

    Otherwise a window slides over it.
    """

    @property
    def front(self) -> Front:
        assert self.grammar.front
        return self.grammar.front

    @property
    def signal(self) -> Signal:
        return cast("Signal", self.front.source)

    def tokenise(self) -> tuple[Table, Integers]:
        front = self.front
        self.samples = self.signal.by_sample(np.frombuffer(cast(bytes, front.read("signal", self.record)[0])))
        self.is_lost = np.zeros(len(self.samples), bool)  # the samples that no occurrence may hold
        self.givens = self.language.read({**self.record, "signal": np.zeros_like(self.samples[:1])})
        self.by_time = any(getattr(stage, "of", "") == "time" for stage in front.stages)
        self.is_local &= not any(name in front.wanted for name in ("time", "pos", "duration"))
        depends_on_start = self.by_time or self.signal.normalize != "none"
        self.slides = depends_on_start or not (front.stages or self.is_local) or bool(self.options.stride)
        if self.slides:
            return self.sample_windows(), self.places
        level = front.levels([self.samples.ravel()])[-1]
        bounds = np.arange(level.offsets[1] + 1) if level.bounds is None else level.bounds
        places = np.minimum(bounds * self.signal.step, len(self.samples))
        table = level_table(self.grammar, level, [self.record], [0])
        if np.isnan(self.samples).any():
            self.is_lost = self.unreadable(table).repeat(np.diff(places))
        return table, places

    def unreadable(self, table: Table) -> Booleans:
        """The tokens that the grammar cannot take, since a gap has cost them their symbol or a value."""
        is_unknown = [symbol == GAP_SYMBOL and symbol not in self.grammar.symbols for symbol in table.vocabulary]
        is_gap: Booleans = np.array(is_unknown)[table.codes]
        for name, column in table.columns.items():
            if column.dtype != object:
                is_gap |= self.need(table, name) & np.isnan(column).reshape(len(column), -1).any(axis=1)
        return is_gap

    def need(self, table: Table, name: str) -> Booleans:
        """The tokens that must have an attribute."""
        keys = [symbol if symbol in self.grammar.matching else ANY_OTHER for symbol in table.vocabulary]
        return np.array([key in self.grammar.required[name] for key in keys])[table.codes]

    def sample_windows(self) -> Table:
        """Lays out the windows, and gives the tokens of some."""
        longest = self.options.longest
        if not longest:
            raise ValueError("this signal is searched with a sliding window: give its size in samples as `longest`")
        size = len(self.samples)
        self.is_local = False
        self.places = np.array([size])
        stride = self.options.stride or max(longest // _STRIDES_IN_A_WINDOW, 1)
        windows = []
        for length in range(min(longest, size), (self.options.shortest or longest) - 1, -stride):
            windows.append(np.arange(0, size - length + 1, stride) + np.array([[0], [length]]))
            self.spend(windows[-1], 5 if self.front.stages else length // self.signal.step)
        self.windows: Integers = np.hstack([np.zeros((2, 0), int), *windows])
        self.is_lost = self.lost_samples()
        self.windows = self.without_gaps(self.windows)
        if not self.windows.size:
            return level_table(self.grammar, self.front.levels([self.samples.ravel()])[-1], [self.record], [0])
        return self.cut(*self.windows[:, :: self.windows.shape[1] // _SAMPLED_WINDOWS + 1])[0]

    def lost_samples(self) -> Booleans:
        """Those that lack a channel that the grammar reads."""
        is_lost = np.isnan(self.samples).reshape(len(self.samples), -1)
        wanted = self.front.wanted
        if not any(name in wanted for name in ("value", "slope", "pos", "points", "raw")):
            is_lost &= [f"value{i + 1}" in wanted or f"slope{i + 1}" in wanted for i in range(self.signal.channels)]
        return np.asarray(is_lost.any(axis=1))

    def without_gaps(self, spans: Integers) -> Integers:
        if not self.is_lost.any():
            return spans
        lost_before = offsets_of(self.is_lost.astype(np.intp))
        return spans[:, lost_before[spans[0]] == lost_before[spans[1]]]

    def without_cut_runs(self, spans: Integers) -> Integers:
        """A run beside a gap may have lost a part. That spoils a pattern that measures the run, or has no other."""
        if not self.is_lost.any():
            return spans
        is_measured = np.zeros(len(self.table.codes), bool)
        for name in self.table.columns:
            is_measured |= self.need(self.table, name)
        first = self.places.searchsorted(spans[0], "right") - 1
        last = self.places.searchsorted(spans[1]) - 1
        is_lost = np.pad(self.is_lost, 1)
        is_cut = is_lost[spans[0]] & (is_measured[first] | (first == last))
        is_cut |= is_lost[spans[1] + 1] & (is_measured[last] | (first == last))
        return spans[:, ~is_cut]

    def estimate(self) -> Background:
        found = super().estimate()
        if self.by_time:  # every window has those symbols, so they are no evidence
            found["symbols"] = dict.fromkeys(found["symbols"], 1.0)
        return found

    def cut(self, starts: Integers, ends: Integers) -> tuple[Table, list[Pattern]]:
        parts = [self.samples[start:end] for start, end in zip(starts.tolist(), ends.tolist())]
        if self.front.reads_points_or_raw:
            patterns = [read_record(self.grammar, {**self.record, "signal": part}) for part in parts]
            return tabulate(self.grammar, patterns), patterns
        level = self.front.levels([part.ravel() for part in parts])[-1]
        return level_table(self.grammar, level, [self.record] * len(parts), list(range(len(parts)))), []

    def spans(self) -> Integers:
        if self.slides:
            return self.windows
        if not self.front.stages:
            return self.without_gaps(super().spans())
        return self.without_cut_runs(self.without_gaps(self.spans_of_runs()))

    def spans_of_runs(self) -> Integers:
        try:
            spans = self.every_span()
        except Refusal:
            if not self.is_local:
                raise
            return super().spans()
        return self.with_shared_runs(spans)

    def with_shared_runs(self, spans: Integers) -> Integers:
        """A run that can end one pattern and begin the next, such as the rest between two pulses, may be halved."""
        first = self.places.searchsorted(spans[0])
        last = self.places.searchsorted(spans[1]) - 1
        has_several = last > first
        shared = np.intersect1d(first[has_several], last[has_several])
        if not len(shared):
            return self.fitting(spans)
        middles = (self.places[:-1] + self.places[1:]) // 2
        late_starts = np.where(has_several & np.isin(first, shared), middles[first], spans[0])
        early_ends = np.where(has_several & np.isin(last, shared), middles[last], spans[1])
        halved = [(starts, ends) for starts in (spans[0], late_starts) for ends in (spans[1], early_ends)]
        return self.fitting(np.unique(np.hstack(halved), axis=1))
