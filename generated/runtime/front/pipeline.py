# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A grammar's `input` statement: a source that makes tokens from a raw input, and stages that group them."""

from __future__ import annotations

import math
import os
from collections.abc import Container, Iterable, Sequence, Sized
from typing import Any, NamedTuple, Protocol, cast

from ..core.spellings import RecordKeys
from ..core.values import Record
from ..flags import HAS_PARTS, HAS_SIGNALS
from ..numerics.arrays import Floats, np
from ..numerics.offsets import offsets_of
from ..parts.units import SAMPLES, SampleBounds, sample_bounds
from .levels import Level, check_finite, read_numbers
from .signals import Signal

_IMAGE_KEY = RecordKeys(["image"])
MADE_TOKENS = "tokens()"  # where a record keeps what each front end made of it, for other grammars that have the same


class TokenSource(Protocol):
    def keys(self) -> tuple[str, ...]:
        """Those under which a record may have its input, the most fitting first."""

    def read(self, key: str, given: object, wanted: Container[str], /) -> tuple[object, object]:
        """One input, checked: as `level` takes it, and as `raw()` gives it."""

    def level(self, parts: list[Any], wanted: Container[str], /) -> Level:
        """The tokens of many inputs, each as this source's `read` gave it."""


class TokenStage(Protocol):
    def level(self, below: Level, wanted: Container[str], /) -> Level: ...


class Front(NamedTuple):
    """Only what is `wanted` need be made: the attributes and givens that are read, and `points` and `raw`."""

    source: TokenSource
    stages: tuple[TokenStage, ...]
    wanted: Container[str]

    @property
    def reads_points_or_raw(self) -> bool:
        return "points" in self.wanted or "raw" in self.wanted

    def key(self, record: Record, columns: Iterable[str]) -> str | None:
        """The key of a record's raw input, or None if the record brings its own tokens."""
        if record.get("symbols") is not None:
            return None
        keys = self.source.keys()
        for key in keys:
            if record.get(key) is not None:
                return key
        if any(record.get(name) is not None or f"{name}1" in record for name in columns):
            return None
        raise ValueError(f"`{'` or `'.join(keys)}` is missing")

    def read(self, key: str, record: Record) -> tuple[object, object]:
        """A record's raw input, as its source reads it."""
        if HAS_SIGNALS and isinstance(self.source, Signal):
            self.source.check_rate(record.get("rate"), self.wanted)
        part, raw = self.source.read(key, record[key], self.wanted)
        if HAS_SIGNALS and key == "signal" and not all(hasattr(stage, "cuts") for stage in self.stages):
            check_finite(np.asarray(part), "`signal`", "number")  # of the stages, only `runs` can pass a gap
        return part, raw

    def levels(self, parts: list[object]) -> list[Level]:
        levels = [self.source.level(parts, self.wanted)]
        for stage in self.stages:
            levels.append(stage.level(levels[-1], self.wanted))
        return levels

    def tokens(self, record: Record, columns: Iterable[str]) -> Record:
        """The record, with tokens in place of its raw input."""
        key = self.key(record, columns)
        if key is None:
            if record.get("token_points") is not None:
                return {**record, "points()": _listed_points(record["token_points"])}
            return record
        made = record.get(MADE_TOKENS)
        made = made if isinstance(made, dict) else {}
        if self not in made:
            part, raw = self.read(key, record)
            level = self.levels([part])[-1]
            size = int(level.offsets[1])
            found: dict[str, object] = {name: column for name, column in level.columns.items() if name in self.wanted}
            found |= {name: column[0] for name, column in level.givens.items() if name in self.wanted}
            found["symbols"] = level.symbols() or [None] * size
            found |= {"points()": _Points(level), "raw()": math.nan if raw is None else raw}
            if HAS_PARTS:
                found[SAMPLES] = samples_of(self, [part], level)[0]
            made[self] = found
        return {**record, **dict.fromkeys(columns), **made[self]}


def samples_of(front: Front, parts: list[object], level: Level) -> Sequence[SampleBounds | None]:
    """Where the tokens of the last level stand in each input, if that is a signal."""
    if HAS_SIGNALS and isinstance(front.source, Signal):
        return sample_bounds(front.source, cast("list[Sized]", parts), level)
    return [None] * len(parts)


class _Points:
    """`points(x)` indexes this with a span, which on a closed curve may run past the last token."""

    def __init__(self, level: Level) -> None:
        self.points: Floats = np.zeros(0) if level.points is None else level.points
        self.bounds: Sequence[int] = range(int(level.offsets[1]) + 1)
        if level.members is not None and level.bounds is not None and level.points is not None:
            self.points = level.points.take(level.members, axis=0)
            self.bounds = level.bounds.tolist()

    def __getitem__(self, span: tuple[int, int]) -> Floats:
        first, past = span
        bounds = self.bounds
        size = len(bounds) - 1
        if first >= size:
            first -= size
            past -= size
        if past <= size:
            return self.points[bounds[first] : bounds[past]].copy()  # the grammar's Python may change it
        return np.concatenate([self.points[bounds[first] :], self.points[: bounds[past - size]]])


def _listed_points(given: object) -> _Points:
    """From a record that `attrigram tokens` wrote."""
    shape = "a list of points for each token"
    if not isinstance(given, list | tuple) or not all(isinstance(each, list | tuple) for each in given):
        raise ValueError(f"`token_points` must be {shape}, not {given!r:.40}")
    points = read_numbers([point for each in given for point in each], "`token_points`", shape).astype(float)
    members = np.arange(len(points))
    bounds = offsets_of(list(map(len, given)))
    return _Points(Level(np.array([0, len(given)]), {}, {}, points, members=members, bounds=bounds))


def beside_data_file(record: object, data_file: str) -> object:
    """A record whose image, if that is a path, is looked for from the folder of the file that holds the record."""
    if isinstance(record, dict) and isinstance(path := _IMAGE_KEY.get(record, "image"), str):
        return record | {"image": os.path.join(os.path.dirname(data_file), path)}
    return record
