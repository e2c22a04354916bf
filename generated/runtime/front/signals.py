# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The source `signal`: one value at each tick of a clock."""

from __future__ import annotations

from array import array
from collections.abc import Container
from typing import NamedTuple

from ..numerics.arrays import Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of
from .levels import Level, check_finite, check_token_count, neighbours_of, read_numbers, smoothed


class Signal(NamedTuple):
    rate: float = 1
    smooth: float = 0
    step: int = 1
    normalize: str = "none"

    def keys(self) -> tuple[str, ...]:
        return ("signal",)

    def read(self, value_key: str, given: object, wanted: Container[str]) -> tuple[array[float], Floats | None]:
        try:
            values = array("d", given if type(given) is list else ())
        except (OverflowError, TypeError):
            values = array("d")
        if not values or not sum(map(abs, values)) <= 1e100:
            values = array("d", _checked_samples(given).tobytes())
        check_token_count(len(values) / self.step)
        return values, np.array(values) if "raw" in wanted else None

    def level(self, parts: list[array[float]], wanted: Container[str]) -> Level:
        raw = np.frombuffer(b"".join(parts))
        sizes = np.array(list(map(len, parts)))
        whole = offsets_of(sizes)
        starts = whole[:-1]
        values = self._normalized(smoothed(raw, whole, self.smooth), raw, starts, sizes)
        counts = (sizes - 1) // self.step + 1
        ticks = joined_ranges(np.zeros(len(sizes), np.intp), counts) * self.step
        index = ticks + starts.repeat(counts)
        offsets = offsets_of(counts)
        time = ticks / self.rate
        value = values[index]
        before, after = neighbours_of(offsets)
        columns = {
            "time": time,
            "value": value,
            "slope": (value[after] - value[before]) / np.maximum(after - before, 1) * (self.rate / self.step),
            "step": np.full(len(index), self.step / self.rate),
        }
        if "pos" in wanted:
            columns["pos"] = np.column_stack([time, value])
        points = np.column_stack([time, raw[index]]) if "points" in wanted else None
        return Level(offsets, columns, {"duration": sizes / self.rate}, points)

    def _normalized(self, values: Floats, raw: Floats, starts: Integers, sizes: Integers) -> Floats:
        if self.normalize == "none":
            return values
        centred: Floats = values - (np.add.reduceat(values, starts) / sizes).repeat(sizes)
        if self.normalize == "mean":
            return centred
        if self.normalize == "peak":
            scale = np.maximum.reduceat(abs(centred), starts)
        else:
            scale = np.sqrt(np.add.reduceat(centred**2, starts) / sizes)
        # What is left of a constant signal is rounding, which must not be blown up.
        centred /= np.where(scale > 1e-12 * abs(raw[starts]), scale, np.inf).repeat(sizes)
        return centred


def _checked_samples(given: object) -> Floats:
    """A signal may stand in one row or one column of a matrix. NaN or null at its end is padding."""
    samples: Floats = read_numbers(given, "`signal`", "a list of numbers").astype(float)
    if not samples.size or samples.size not in samples.shape:
        raise ValueError(f"`signal` must be a list of one or more numbers, not {given!r:.40}")
    samples = samples.ravel()
    filled = np.flatnonzero(~np.isnan(samples))
    if len(filled):
        samples = samples[: filled[-1] + 1]
    check_finite(samples, "`signal`", "sample")
    return samples
