# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The stage `runs`: consecutive tokens of a like value become one token, named after the value's band."""

from __future__ import annotations

import math
from collections.abc import Container
from typing import NamedTuple

from ..numerics.arrays import Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of
from .levels import Level

GAP_SYMBOL = "?"  # of a run whose value is missing


class Runs(NamedTuple):
    of: str
    cuts: tuple[float, ...]
    names: tuple[str, ...]
    shortest: int = 1

    def level(self, below: Level, wanted: Container[str]) -> Level:
        values = below.columns[self.of]
        offsets = below.offsets
        names = tuple(dict.fromkeys(self.names))  # bands may share a name
        codes = np.array([names.index(name) for name in self.names]).take(np.array(self.cuts).searchsorted(values))
        has_gaps = math.isnan(np.add.reduce(values))
        if has_gaps:
            names = tuple(dict.fromkeys([*names, GAP_SYMBOL]))
            codes[np.isnan(values)] = names.index(GAP_SYMBOL)
        starts, codes, owners = self._divide(codes, offsets, below.is_closed)
        firsts = owners.searchsorted(np.arange(len(offsets)))
        sizes = offsets[1:] - offsets[:-1]
        ends = np.empty_like(starts)
        ends[:-1] = starts[1:]
        ends[firsts[1:] - 1] = starts[firsts[:-1]] + sizes
        if below.is_closed:
            order = _least_rotations(codes, firsts.tolist())
            starts = starts[order]
            ends = ends[order]
            codes = codes[order]
        lengths = ends - starts
        bounds = offsets_of(lengths)
        tokens = joined_ranges(starts, lengths)
        if below.is_closed:
            origins = offsets[:-1].repeat(sizes)
            tokens = (tokens - origins) % sizes.repeat(sizes) + origins
        values = _with_means_in_gaps(values[tokens], bounds) if has_gaps else values[tokens]
        columns = _run_attributes(below, values, tokens, bounds, wanted)
        return below.grouped(tokens, bounds, offsets=firsts, columns=columns, names=names, codes=codes)

    def _divide(self, codes: Integers, offsets: Integers, is_closed: bool) -> tuple[Integers, Integers, Integers]:
        """Each run's first token, code and pattern. On a closed curve, the first may start before the pattern does."""
        is_start = np.empty(len(codes) + 1, bool)
        is_start[1:-1] = codes[1:] != codes[:-1]
        is_start[offsets] = True
        edges = is_start.nonzero()[0]
        starts = edges[:-1]
        ends = edges[1:]
        codes = codes[starts]
        owners = offsets.searchsorted(starts, "right") - 1
        if self.shortest > 1:
            first, last = _first_and_last_runs(starts, offsets)
            lengths = ends - starts
            if is_closed:
                wraps = (codes[first] == codes[last]) & (first != last)
                lengths[first[wraps]] = lengths[last[wraps]] = (lengths[first] + lengths[last])[wraps]
            kept = lengths >= np.minimum(np.maximum.reduceat(lengths, first), self.shortest)[owners]
            starts = starts[kept]
            ends = ends[kept]
            codes = codes[kept]
            owners = owners[kept]
        # The runs on either side of one that is too short share its tokens, and join if they have one name.
        first, last = _first_and_last_runs(starts, offsets)
        previous = np.arange(-1, len(starts) - 1)
        previous[first] = last
        before = ends[previous]
        before[first] -= offsets[1:] - offsets[:-1]
        starts = (before + starts) // 2
        kept = codes != codes[previous]
        if is_closed:
            kept[first] |= ~np.logical_or.reduceat(kept, first)
        else:
            starts[first] = offsets[:-1]
            kept[first] = True
        return starts[kept], codes[kept], owners[kept]


def _first_and_last_runs(starts: Integers, offsets: Integers) -> tuple[Integers, Integers]:
    """Of each pattern."""
    heads = starts.searchsorted(offsets)
    return heads[:-1], heads[1:] - 1


def _least_rotations(codes: Integers, offsets: list[int]) -> Integers:
    """An order in which each closed curve starts where its string comes first, so that one shape has one string."""
    order: list[int] = []
    for first, past in zip(offsets, offsets[1:]):
        twice = bytes(codes[first:past].tolist()) * 2
        start = first + min((twice[i : i + min(past - first, 256)], i) for i in range(past - first))[1]
        order += [*range(start, past), *range(first, start)]
    return np.array(order)


def _with_means_in_gaps(values: Floats, bounds: Integers) -> Floats:
    """A short gap inside a run counts as the run's mean."""
    is_lost = np.isnan(values)
    counts = np.add.reduceat(~is_lost, bounds[:-1])
    means = np.add.reduceat(np.nan_to_num(values), bounds[:-1]) / np.where(counts, counts, math.nan)
    return np.where(is_lost, means.repeat(np.diff(bounds)), values)


def _run_attributes(
    below: Level, values: Floats, tokens: Integers, bounds: Integers, wanted: Container[str]
) -> dict[str, Floats]:
    starts = bounds[:-1]
    columns = {}
    if any(name in wanted for name in ("length", "step", "turn", "mean")):
        steps = below.columns["step"][tokens]
        columns["length"] = np.add.reduceat(steps, starts)
        columns["turn"] = np.add.reduceat(steps * values, starts)
        columns["mean"] = np.add.reduceat(values, starts) / np.diff(bounds)
        columns["step"] = columns["length"]
    if "pos" in wanted:
        columns["pos"] = below.columns["pos"][tokens[(starts + bounds[1:]) // 2]]
    if "start" in wanted or "end" in wanted:
        columns["start"] = below.columns["pos"][tokens[starts]]
        columns["end"] = below.columns["pos"][tokens[bounds[1:] - 1]]
    if "peak" in wanted or "extreme" in wanted:
        heights = np.fmax(abs(values), 0)  # a run that is all gap has no value
        peaks = (heights == np.maximum.reduceat(heights, starts).repeat(np.diff(bounds))).nonzero()[0]
        peaks = peaks[peaks.searchsorted(starts)]
        columns["extreme"] = values[peaks]
        if "peak" in wanted:
            columns["peak"] = below.columns["pos"][tokens[peaks]]
    return columns
