# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The source `signal`: one value at each tick of a clock."""

from __future__ import annotations

from array import array
from collections.abc import Container
from typing import Any, NamedTuple

from ..numerics.arrays import np
from ..numerics.offsets import joined_ranges, offsets_of
from .levels import Level, check_finite, check_token_count, neighbours_of, read_numbers, smoothed


class Signal(NamedTuple):
    rate: float = 1
    smooth: float = 0
    step: int = 1
    normalize: str = "none"

    def keys(self) -> tuple[str, ...]:
        return ("signal",)

    def read(self, value_key: str, given: Any, wanted: Container[str]) -> tuple[Any, Any]:
        try:
            values = array("d", given if type(given) is list else ())
        except (OverflowError, TypeError):
            values = array("d")
        if not values or not sum(map(abs, values)) <= 1e100:
            checked = read_numbers(given, "`signal`", "a list of numbers").astype(float)
            if checked.ndim > 1 or not len(checked):
                raise ValueError(f"`signal` must be a list of one or more numbers, not {given!r:.40}")
            check_finite(checked, "`signal`", "sample")
            values = array("d", checked.tobytes())
        check_token_count(len(values) / self.step)
        return values, np.array(values) if "raw" in wanted else None

    def level(self, parts: list[Any], wanted: Container[str]) -> Level:
        raw, sizes = np.frombuffer(b"".join(parts)), np.array(list(map(len, parts)))
        whole = offsets_of(sizes)
        values, starts = smoothed(raw, whole, self.smooth), whole[:-1]
        if self.normalize != "none":
            values = values - (np.add.reduceat(values, starts) / sizes).repeat(sizes)
            if self.normalize != "mean":
                is_peak = self.normalize == "peak"
                scale = np.maximum.reduceat(abs(values), starts) if is_peak else np.add.reduceat(values**2, starts)
                scale = scale if is_peak else np.sqrt(scale / sizes)
                # What is left of a constant signal is rounding, which must not be blown up.
                values /= np.where(scale > 1e-12 * abs(raw[starts]), scale, np.inf).repeat(sizes)
        counts = (sizes - 1) // self.step + 1
        ticks = joined_ranges(np.zeros(len(sizes), np.intp), counts) * self.step
        index, offsets = ticks + starts.repeat(counts), offsets_of(counts)
        time, value, (before, after) = ticks / self.rate, values[index], neighbours_of(offsets)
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
