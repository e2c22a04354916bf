# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The source `contour`: evenly spaced points around the largest object in an image."""

from __future__ import annotations

import math
from collections.abc import Container
from typing import NamedTuple, TypeAlias

from ..numerics.arrays import Complexes, Floats, np
from ..numerics.offsets import offsets_of
from .images import Pixels, RawImage, read_picture
from .levels import Level, as_pairs, check_token_count, gaussian, joined
from .outlines import Outline, centre_and_axes
from .segmentation.figures import ObjectFinder

_FINEST = 16
_ContourTokens: TypeAlias = "tuple[dict[str, Floats], dict[str, float]]"  # the columns and the givens


class Contour(NamedTuple):
    threshold: float | None = None
    object: str = "auto"
    channel: str = "grey"
    min_area: float = 16
    max_pixels: int = 50_000_000
    step: float = 1
    samples: int | None = None
    smooth: float = 2
    relative: bool = False
    coarse: int = 0

    def keys(self) -> tuple[str, ...]:
        return ("image",)

    def objects(self, image: RawImage) -> list[Outline]:
        picture = read_picture(image, self.channel, self.max_pixels)
        return ObjectFinder(picture, self.threshold, self.object, self.min_area, self.coarse).objects()

    def read(self, _key: str, image: RawImage, wanted: Container[str]) -> tuple[_ContourTokens, Pixels | None]:
        """What `level` needs, and what `raw` is. A batch holds on to no picture that it need not."""
        outline = image if isinstance(image, Outline) else max(self.objects(image), key=lambda each: each.area)
        return self._tokens(outline, wanted), outline.picture.grey if "raw" in wanted else None

    def level(self, parts: list[_ContourTokens], _wanted: Container[str]) -> Level:
        columns = dict(joined([columns for columns, _ in parts]))
        givens = {name: np.array([givens[name] for _, givens in parts]) for name in parts[0][1]}
        offsets = offsets_of([len(columns["step"]) for columns, _ in parts])
        return Level(offsets, columns, givens, columns.pop("points"), is_closed=True)

    def _tokens(self, outline: Outline, wanted: Container[str]) -> _ContourTokens:
        path, along, heading = _measured(outline.path)
        total = float(along[-1])
        check_token_count(self.samples or total / self.step)
        count = self.samples or max(round(total / self.step), 3)
        # Smoothing runs on a finer grid than the tokens', which would alias the staircase of the pixels.
        fine = min(max(round(total / count), 1), _FINEST)
        size = count * fine
        weights = gaussian(self.smooth * fine)
        grid = np.arange(size + 1) * (total / size)
        ring = np.arange(-(len(weights) // 2), size + len(weights) // 2)
        # The heading is smoothed by itself: smoothing the points pinches a thin tip into a cusp.
        heading = np.interp(grid, (along[1:] + along[:-1]) / 2, heading)
        heading[-1] = heading[0] + 2 * math.pi
        turns = np.correlate((heading[1:] - heading[:-1]).take(ring, mode="wrap"), weights)
        points = np.interp(grid[:-1] + grid[1] / 2, along, path)
        # Starting at the most concave point gives the same tokens however the object is turned.
        first = int(turns.argmin())
        order = np.arange(first, first + size, fine) % size
        unit = total / (2 * math.pi) if self.relative else 1.0
        columns = {
            "points": as_pairs(points[order]),
            "step": np.full(count, total / count / unit),
            "curvature": turns[order] * (size / total * unit),
        }
        givens = {"area": outline.area, "hole_area": outline.hole_area}
        centre = 0j
        if (self.relative and "pos" in wanted) or "major" in wanted or "minor" in wanted:
            centre, givens["major"], givens["minor"] = centre_and_axes(outline)
        if any(name in wanted for name in ("pos", "dir", "perimeter")):
            points = np.correlate(points.take(ring, mode="wrap"), weights)
            chords = np.roll(points, -1) - points
            columns["pos"] = as_pairs((points[order] - centre) / unit if self.relative else points[order])
            columns["dir"] = as_pairs(np.exp(1j * np.angle(chords[order] + chords[order - 1])))
            givens["perimeter"] = float(abs(chords).sum())
        return columns, givens


def _measured(path: Complexes) -> tuple[Complexes, Floats, Floats]:
    """A path without repeated points, the distance along it to each, and each side's heading, which never jumps."""
    sides = path[1:] - path[:-1]
    if not sides.all():
        return _measured(path[np.append(True, sides != 0)])
    along = np.zeros(len(path))
    np.add.accumulate(abs(sides), out=along[1:])
    sides[1:] = sides[1:] * sides[:-1].conj()
    return path, along, np.arctan2(sides.imag, sides.real).cumsum()
