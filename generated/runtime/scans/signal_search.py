# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The search of a signal. Each span that is proposed is cut out, and goes through the front end by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ..batch.table import Table, tabulate
from ..core.records import read_record
from ..core.values import Pattern, Refusal
from ..front.pipeline import Front
from ..front.tables import level_table
from ..numerics.arrays import Integers, np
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
        self.samples = np.frombuffer(self.signal.read("signal", self.record["signal"], ())[0])
        self.givens = self.language.read({**self.record, "signal": self.samples[:1]})  # which checks the givens
        self.by_time = any(getattr(stage, "of", "") == "time" for stage in front.stages)
        self.is_local &= not any(name in front.wanted for name in ("time", "pos", "duration"))
        depends_on_start = self.by_time or self.signal.normalize != "none"
        self.slides = depends_on_start or not (front.stages or self.is_local) or bool(self.options.stride)
        if self.slides:
            return self.sample_windows(), self.places
        level = front.levels([self.samples])[-1]
        bounds = np.arange(level.offsets[1] + 1) if level.bounds is None else level.bounds
        places = np.minimum(bounds * self.signal.step, len(self.samples))
        return level_table(self.grammar, level, [self.record], [0]), places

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
        some = self.windows[:, :: self.windows.shape[1] // _SAMPLED_WINDOWS + 1] if windows else np.array([[0], [size]])
        return self.cut(*some)[0]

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
        level = self.front.levels(parts)[-1]
        return level_table(self.grammar, level, [self.record] * len(parts), list(range(len(parts)))), []

    def spans(self) -> Integers:
        if self.slides or not self.front.stages:
            return self.windows if self.slides else super().spans()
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
