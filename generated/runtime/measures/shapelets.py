# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`shape` motifs, or shapelets: a few levels that slide along an attribute, each for the mean of a few tokens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..batch.table import Table
from ..numerics.arrays import Floats, Integers, np
from .folds import kept_for_table
from .motifs import Sighting, start_bounds

_TRACK_TOKENS = 6000  # in one block, so that its windows stay in the cache
_FLAT = 0.02  # a window that varies by less than this share of its pattern's spread has little form


class _Track(NamedTuple):
    """Some patterns of like length, each less its mean. `sums` are running sums: channels by patterns by tokens."""

    rows: Integers
    sizes: Integers
    sums: Floats
    means: Floats
    variances: Floats


@kept_for_table
def _tracks(table: Table, name: str, channel: int | None, closed: bool) -> list[_Track]:
    column = table.columns[name].reshape(len(table.codes), -1).T if len(table.codes) else np.zeros((1, 0))
    column = np.ascontiguousarray(column if channel is None else column[channel : channel + 1])
    return [_track(column, table.offsets, rows, closed) for rows in _like_lengths(np.diff(table.offsets))]


def _like_lengths(sizes: Integers) -> Iterator[Integers]:
    order = np.argsort(sizes, kind="stable")
    ordered = sizes[order]
    first = int(ordered.searchsorted(1))
    while first < len(order):
        past = min(first + _TRACK_TOKENS // int(ordered[first]) + 1, int(ordered.searchsorted(2 * ordered[first])))
        yield order[first:past]
        first = past


def _track(column: Floats, offsets: Integers, rows: Integers, closed: bool) -> _Track:
    """Past its end a pattern repeats its last token, or if it is closed, starts again."""
    sizes = offsets[rows + 1] - offsets[rows]
    steps = np.arange(sizes[-1] * (2 if closed else 1))
    index = steps % sizes[:, None] if closed else np.minimum(steps, sizes[:, None] - 1)
    values = column.take(index + offsets[rows, None], axis=1)
    shares = (steps < sizes[:, None]) / sizes[:, None]
    means = np.einsum("cnt,nt->cn", values, shares)
    values -= means[..., None]
    sums = np.zeros((*values.shape[:2], len(steps) + 1))
    np.cumsum(values, axis=2, out=sums[..., 1:])
    variances = np.einsum("cnt,cnt,nt->n", values, values, shares) / len(values)
    return _Track(rows, sizes, sums, means, variances)


class Shapelets(NamedTuple):
    """How some shapes of one size are sought. They come as an array of shapes by channels by levels."""

    name: str
    spacing: int = 1
    match: str = "form"
    part: Sequence[float] | None = None
    channel: int | None = None
    closed: bool = False

    @property
    def stride(self) -> int:
        """Starts that are closer than a third of a level say nothing new."""
        return max((self.spacing + 1) // 3, 1)

    def find(self, table: Table, levels: Floats, within: Floats | None = None) -> Sighting:
        """Each field has a row for each shape. Matches are counted only if `within` gives their greatest misfit."""
        found = Sighting.nowhere(len(levels), len(table.offsets) - 1)
        for track in _tracks(table, self.name, self.channel, self.closed):
            for whole, own in zip(found, self._in_track(track, levels, within)):
                whole[:, track.rows] = own + 0 * track.variances  # a missing value leaves all undefined
        return found

    def _windows(self, track: _Track, count: int) -> tuple[Floats, Integers, Floats]:
        """Channels by levels by patterns by starts; the starts; and minus infinity where a pattern bars one."""
        width = count * self.spacing
        first, last = start_bounds(track.sizes, width, self.part)
        if self.closed:
            last = track.sizes - 1
        first //= self.stride
        last //= self.stride
        steps = np.arange(first.min(), last.max() + 1)
        starts = steps * self.stride
        sums = track.sums
        if (lack := starts[-1] + width + 1 - sums.shape[2]) > 0:
            more = sums[..., -1:] + (sums[..., -1:] - sums[..., -2:-1]) * np.arange(1, lack + 1)
            sums = np.concatenate([sums, more], axis=2)
        sums = sums[..., starts[0] : starts[-1] + width + 1]
        means = (sums[..., self.spacing :] - sums[..., : -self.spacing]) * (1 / self.spacing)
        by_channel, by_pattern, by_token = means.strides
        strides = by_channel, by_token * self.spacing, by_pattern, by_token * self.stride
        windows = np.lib.stride_tricks.as_strided(means, (len(means), count, len(first), len(starts)), strides)
        if track.sizes[0] == track.sizes[-1]:
            return np.ascontiguousarray(windows), starts, np.zeros(0)
        is_allowed = (first[:, None] <= steps) & (steps <= last[:, None])
        return np.ascontiguousarray(windows), starts, np.where(is_allowed, 0, -np.inf)

    def _in_track(self, track: _Track, levels: Floats, within: Floats | None) -> Sighting:
        shapes, channels, count = levels.shape
        windows, starts, barred = self._windows(track, count)
        centres = np.full(count, 1 / count) @ windows.reshape(channels, count, -1)
        centres = centres.reshape(channels, -1, len(starts))
        flat = windows.reshape(channels * count, -1)
        energy = np.einsum("kw,kw->w", flat, flat).reshape(centres.shape[1:]) / len(flat)
        energy -= np.einsum("cns,cns->ns", centres, centres) / channels
        centres += track.means[..., None]
        outlines = (levels - levels.mean(axis=2, keepdims=True)).reshape(shapes, -1)
        spreads = (outlines**2).mean(axis=1, keepdims=True)
        # The covariance of each shape with each window, which then becomes a closeness that is greatest at the best.
        closeness = ((outlines / len(flat)) @ flat).reshape(shapes, -1, len(starts))
        if self.match == "form":
            floor = _FLAT**2 * track.variances + 1e-20 * (track.means**2).sum(axis=0) + 1e-300
            closeness *= 1 / np.sqrt(np.maximum(energy, 0) + floor[:, None])
        else:
            closeness -= energy / 2
        if self.match == "values":
            for own, wanted in zip(centres, levels.mean(axis=2).T):
                closeness -= (own - wanted[:, None, None]) ** 2 / (2 * channels)
        if barred.size:
            closeness += barred
        best = closeness.argmax(axis=2)
        patterns = np.arange(len(track.rows))
        closest = closeness[np.arange(shapes)[:, None], patterns, best]
        matches = np.zeros(best.shape)
        if self.match == "form":
            misfit = np.sqrt(np.maximum(1 - closest / np.sqrt(spreads), 0) / 2)
        else:
            misfit = np.sqrt(np.maximum(spreads - 2 * closest, 0))
        if within is not None:
            squares = within[:, None] ** 2
            least = np.sqrt(spreads) * (1 - 2 * squares) if self.match == "form" else (spreads - squares) / 2
            matches += (closeness >= least[..., None] - 1e-12 * abs(least[..., None])).sum(axis=2) * self.stride
        chosen = flat.take(patterns * len(starts) + best, axis=1)
        gain = np.einsum("kmn,mk->mn", chosen, outlines) / np.maximum(spreads * len(flat), 1e-300)
        height = gain * np.ptp(outlines, axis=1, keepdims=True)
        start = starts[best].astype(float)
        end = start + np.minimum(count * self.spacing, track.sizes)
        level = centres.mean(axis=0)[patterns, best]
        return Sighting(misfit, start, end, (start + end) / (2 * track.sizes), matches, level, height)


class ShapeMotif(NamedTuple):
    """With several spacings, the one that fits a pattern best counts."""

    name: str
    levels: Sequence[float] | Sequence[Sequence[float]]
    spacing: Sequence[int] = (1,)
    match: str = "form"
    part: Sequence[float] | None = None
    channel: int | None = None
    closed: bool = False
    within: float | None = None

    def find(self, table: Table) -> Sighting:
        levels = np.array(self.levels, float, ndmin=2)[None]
        within = None if self.within is None else np.array([self.within])
        searches = [Shapelets(self.name, s, self.match, self.part, self.channel, self.closed) for s in self.spacing]
        found = best_sighting([search.find(table, levels, within) for search in searches])
        return Sighting(*(field[0] for field in found))


def best_sighting(sightings: Sequence[Sighting]) -> Sighting:
    best = sightings[0]
    for other in sightings[1:]:
        best = Sighting(*np.where(other.misfit < best.misfit, other, best))
    return best
