# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The search of a signal. Each span that is proposed is cut out, and goes through the front end by itself."""

from __future__ import annotations

from typing import Any

from ..batch.table import Table, tabulate
from ..core.records import read_record
from ..core.values import Array, Pattern, Refusal
from ..front.pipeline import Front
from ..front.tables import level_table
from ..numerics.arrays import np
from .search import Search

_SAMPLED_WINDOWS = 200  # for the background


class SignalSearch(Search):
    """Where a token does not depend on where its pattern begins, the whole signal's tokens show where to look.

    Otherwise a window slides over it.
    """

    @property
    def front(self) -> Front:
        assert self.grammar.front
        return self.grammar.front

    def tokenise(self) -> tuple[Table, Array]:
        front, wishes = self.front, self.wishes
        self.samples = np.frombuffer(front.source.read("signal", self.record["signal"], ())[0])
        self.givens = self.language.read(self.record | {"signal": self.samples[:1]})  # which checks the givens
        size, self.by_time = len(self.samples), any(getattr(stage, "of", "") == "time" for stage in front.stages)
        self.is_local &= not any(name in front.wanted for name in ("time", "pos", "duration"))
        self.slides = self.by_time or front.source.normalize != "none" or not (front.stages or self.is_local)
        if not self.slides and not wishes.stride:
            level = front.levels([self.samples])[-1]
            bounds = np.arange(level.offsets[1] + 1) if level.bounds is None else level.bounds
            return level_table(self.grammar, level, [self.record], [0]), np.minimum(bounds * front.source.step, size)
        if not wishes.longest:
            raise ValueError("this signal is searched with a sliding window: give its size in samples as `longest`")
        self.slides, self.is_local, self.places = True, False, np.array([size])
        stride = wishes.stride or max(wishes.longest // 32, 1)
        lengths = range(min(wishes.longest, size), (wishes.shortest or wishes.longest) - 1, -stride)
        windows = []
        for length in lengths:
            windows.append(np.arange(0, size - length + 1, stride) + np.array([[0], [length]]))
            self.spend(windows[-1], 5 if front.stages else length // front.source.step)
        self.windows = np.hstack([np.zeros((2, 0), int), *windows])
        some = self.windows[:, :: self.windows.shape[1] // _SAMPLED_WINDOWS + 1] if windows else np.array([[0], [size]])
        return self.cut(*some)[0], self.places

    def estimate(self) -> dict[str, dict[str, Any]]:
        found = super().estimate()
        if self.by_time:  # every window has those symbols, so they are no evidence
            found["symbols"] = dict.fromkeys(found["symbols"], 1.0)
        return found

    def cut(self, starts: Array, ends: Array) -> tuple[Table, list[Pattern]]:
        parts = [self.samples[start:end] for start, end in zip(starts.tolist(), ends.tolist())]
        if self.front.reads_points_or_raw:
            patterns = [read_record(self.grammar, self.record | {"signal": part}) for part in parts]
            return tabulate(self.grammar, patterns), patterns
        level = self.front.levels(parts)[-1]
        return level_table(self.grammar, level, [self.record] * len(parts), list(range(len(parts)))), []

    def spans(self) -> Array:
        if self.slides or not self.front.stages:
            return self.windows if self.slides else super().spans()
        try:
            spans = self.every_span()
        except Refusal:
            if not self.is_local:
                raise
            return super().spans()
        # A run that can end one pattern and begin the next, such as the rest between two pulses, may be shared.
        first, past = self.places.searchsorted(spans)
        shared = np.intersect1d(first[several := past - first > 1], past[several] - 1)
        middles = (self.places[:-1] + self.places[1:]) // 2
        starts, ends = (
            np.where(several & np.isin(i, shared), middles[i], own) for i, own in zip((first, past - 1), spans)
        )
        halved = [(a, b) for a in (spans[0], starts) for b in (spans[1], ends)]
        return self.fitting(np.unique(np.hstack(halved), axis=1) if len(shared) else spans)
