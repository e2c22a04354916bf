# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The source `signal`: a value for each channel at each tick of a clock. NaN is a sample that was lost."""

from __future__ import annotations

import math
from array import array
from collections.abc import Container
from typing import NamedTuple

from ..numerics.arrays import Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of
from .levels import Level, check_finite, check_token_count, neighbours_of, read_numbers, smoothed

_RATE_TOLERANCE = 1e-4  # a rate such as 1 / 0.003 is written with a few digits


class Signal(NamedTuple):
    rate: float = 1
    smooth: float = 0
    step: int = 1
    normalize: str = "none"
    channels: int = 1

    def keys(self) -> tuple[str, ...]:
        return ("signal",)

    def check_rate(self, given: object, wanted: Container[str]) -> None:
        """A grammar that states no rate may take each record's as a given."""
        if given is None or (given != given) is not False or (self.rate == 1 and "rate" in wanted):
            return
        rate = float(read_numbers([given], "`rate`", "a number").flat[0])
        if not math.isclose(rate, self.rate, rel_tol=_RATE_TOLERANCE):
            fix = f"resample the signal, or use a grammar with `signal(rate={rate:g})`"
            raise ValueError(f"`rate` is {rate:g}, but the grammar's is {self.rate:g}: {fix}")

    def read(self, value_key: str, given: object, wanted: Container[str]) -> tuple[array[float], Floats | None]:
        try:
            values = array("d", given if type(given) is list and self.channels == 1 else ())
        except (OverflowError, TypeError):
            values = array("d")
        if not values or not sum(map(abs, values)) <= 1e100:
            values = array("d", _checked_samples(given, self.channels).tobytes())
        check_token_count(len(values) / self.channels / self.step)
        return values, self.by_sample(np.array(values)) if "raw" in wanted else None

    def by_sample(self, values: Floats) -> Floats:
        return values if self.channels == 1 else values.reshape(-1, self.channels)

    def level(self, parts: list[array[float]], wanted: Container[str]) -> Level:
        raw = self.by_sample(np.frombuffer(b"".join(parts)))
        sizes = np.array([len(part) // self.channels for part in parts])
        whole = offsets_of(sizes)
        counts = (sizes - 1) // self.step + 1
        ticks = joined_ranges(np.zeros(len(sizes), np.intp), counts) * self.step
        index = ticks + whole[:-1].repeat(counts)
        offsets = offsets_of(counts)
        time = ticks / self.rate
        columns = {"time": time, "step": np.full(len(index), self.step / self.rate)}
        if self.channels == 1:
            columns |= self._wave(raw, whole, index, offsets)
        else:
            columns |= _side_by_side([self._wave(channel, whole, index, offsets) for channel in raw.T])
        if "pos" in wanted:
            columns["pos"] = np.column_stack([time, columns["value"]])
        points = np.column_stack([time, raw[index]]) if "points" in wanted else None
        return Level(offsets, columns, {"duration": sizes / self.rate}, points)

    def _wave(self, raw: Floats, whole: Integers, index: Integers, offsets: Integers) -> dict[str, Floats]:
        """One channel at the samples `index`. Smoothing and slopes stop at a gap as they do at an end."""
        has_gaps = math.isnan(np.add.reduce(raw))
        values = smoothed(raw, _cut_at_gaps(raw, whole) if has_gaps else whole, self.smooth)
        value = self._normalized(values, whole, has_gaps)[index]
        before, after = neighbours_of(_cut_at_gaps(value, offsets) if has_gaps else offsets)
        slope = (value[after] - value[before]) / np.maximum(after - before, 1) * (self.rate / self.step)
        return {"value": value, "slope": slope}

    def _normalized(self, values: Floats, whole: Integers, has_gaps: bool) -> Floats:
        if self.normalize == "none":
            return values
        starts = whole[:-1]
        sizes = whole[1:] - starts
        counts = np.maximum(np.add.reduceat(~np.isnan(values), starts), 1) if has_gaps else sizes
        means = np.add.reduceat(np.nan_to_num(values) if has_gaps else values, starts) / counts
        centred: Floats = values - means.repeat(sizes)
        if self.normalize == "mean":
            return centred
        known = np.nan_to_num(centred) if has_gaps else centred
        if self.normalize == "peak":
            scale = np.maximum.reduceat(abs(known), starts)
        else:
            scale = np.sqrt(np.add.reduceat(known**2, starts) / counts)
        # What is left of a constant signal is rounding, which must not be blown up.
        centred /= np.where(scale > 1e-12 * abs(means), scale, np.inf).repeat(sizes)
        return centred


def _cut_at_gaps(values: Floats, offsets: Integers) -> Integers:
    return np.union1d(offsets, np.flatnonzero(np.diff(np.isnan(values))) + 1)


def _side_by_side(waves: list[dict[str, Floats]]) -> dict[str, Floats]:
    """`value1`, `value2` and so on, and the vector `value`, which is missing where any of them is."""
    columns = {f"{name}{number}": wave[name] for number, wave in enumerate(waves, 1) for name in wave}
    for name in waves[0]:
        columns[name] = np.column_stack([wave[name] for wave in waves])
        columns[name][np.isnan(columns[name]).any(axis=1)] = math.nan
    return columns


def _checked_samples(given: object, channels: int) -> Floats:
    """A row for each sample. They may come with a row for each channel. NaN or null at the end is padding."""
    if channels > 1 and type(given) is list:
        given = [[None] * channels if row is None else row for row in given]
    shape = "a list of one or more numbers" if channels == 1 else f"a list of samples, each of {channels} numbers"
    samples: Floats = read_numbers(given, "`signal`", shape).astype(float)
    if channels == 1 and samples.size in samples.shape:
        samples = samples.reshape(-1, 1)
    if not samples.size or samples.ndim != 2:
        raise ValueError(f"`signal` must be {shape}, not {given!r:.40}")
    if channels not in samples.shape:
        found = min(samples.shape)
        raise ValueError(f"`signal` has {found} channels, but the grammar reads {channels}: see `signal(channels=...)`")
    samples = samples if samples.shape[1] == channels else samples.T
    is_lost = np.isnan(samples)
    filled = np.flatnonzero(~is_lost.all(axis=1))
    if not len(filled):
        raise ValueError("every sample of `signal` is NaN or null")
    check_finite(np.where(is_lost, 0, samples), "`signal`", "sample")
    return samples[: filled[-1] + 1]
