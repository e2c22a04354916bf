# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What a front end's source and each of its stages yield: the tokens of many patterns, as flat columns."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from ..core.values import Refusal
from ..numerics.arrays import Complexes, Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of

TOKEN_LIMIT = 2_000_000


class Level(NamedTuple):
    """Pattern i is tokens `offsets[i]` to `offsets[i + 1] - 1`."""

    offsets: Integers
    columns: dict[str, Floats]
    givens: dict[str, Floats]
    points: Floats | None  # the source's points, in the input's own coordinates
    is_closed: bool = False  # whether a pattern's last token is next to its first
    names: tuple[str, ...] = ()  # the symbols, if tokens have them
    codes: Integers | None = None
    # Token t has the points `members[bounds[t]:bounds[t + 1]]`. At a source, each token is its own point.
    members: Integers | None = None
    bounds: Integers | None = None

    def symbols(self) -> list[str]:
        """Of all its tokens, if they have any."""
        return [] if self.codes is None else [self.names[code] for code in self.codes.tolist()]

    def grouped(self, tokens: Integers, bounds: Integers, **fields: Any) -> Level:
        """The next level, whose token t is made of `tokens[bounds[t]:bounds[t + 1]]` of this one."""
        if self.members is not None and self.bounds is not None:
            sizes = self.bounds[tokens + 1] - self.bounds[tokens]
            tokens = self.members[joined_ranges(self.bounds[tokens], sizes)]
            bounds = offsets_of(sizes)[bounds]
        return self._replace(members=tokens, bounds=bounds, **fields)


def as_pairs(points: Complexes) -> Floats:
    """Rows of x and y, from complex numbers."""
    return points.view(float).reshape(-1, 2)


def joined(parts: list[dict[str, Floats]]) -> dict[str, Floats]:
    return parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def check_token_count(count: float) -> None:
    if count > TOKEN_LIMIT:
        raise Refusal("too_large", f"it makes more than the limit of {TOKEN_LIMIT:,} tokens: use a larger `step`")


@lru_cache(maxsize=16)
def gaussian(sigma: float) -> Floats:
    reach = math.ceil(3 * sigma)
    weights: Floats = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 0.01)) ** 2)
    weights /= weights.sum()
    return weights


_Samples = TypeVar("_Samples", Floats, Complexes)


def smoothed(values: _Samples, offsets: Integers, sigma: float) -> _Samples:
    """Gaussian smoothing within each pattern, whose end values go on past its ends."""
    if not sigma:
        return values
    weights, sizes = gaussian(sigma), np.diff(offsets)
    reach = len(weights) // 2
    wide = sizes + 2 * reach
    index = joined_ranges(offsets[:-1] - reach, wide).clip(offsets[:-1].repeat(wide), (offsets[1:] - 1).repeat(wide))
    padded, size = values[index], len(index) - 2 * reach
    # Term by term, so that no rounding depends on the other patterns of a batch.
    total: _Samples = weights[0] * padded[:size]
    for shift in range(1, len(weights)):
        total += weights[shift] * padded[shift : shift + size]
    return total[joined_ranges(offsets_of(wide)[:-1], sizes)]


def neighbours_of(offsets: Integers) -> tuple[Integers, Integers]:
    """The token before and after each one. At a pattern's end it is the token itself."""
    before, after = np.arange(-1, offsets[-1] - 1), np.arange(1, offsets[-1] + 1)
    before[offsets[:-1]] += 1
    after[offsets[1:] - 1] -= 1
    return before, after


def read_numbers(given: object, name: str, shape: str) -> Floats:
    """An array of any real type. `shape` says what is expected, for the message."""
    try:
        array = np.asarray(given)
        if array.dtype == object and not any(isinstance(x, str | bytes) for x in array.flat):
            array = array.astype(float)  # null becomes NaN
    except (OverflowError, TypeError, ValueError):
        array = np.asarray(None)
    if array.dtype.kind not in "fiub" or not array.ndim:
        raise ValueError(f"{name} must be {shape}, not {given!r:.40}")
    return array


def check_finite(array: Floats, name: str, part: str) -> None:
    """The bound keeps squares and sums finite."""
    if not np.abs(array).max() <= 1e100:
        place = np.argwhere(~(np.abs(array) <= 1e100))[0]
        value = float(array[tuple(place)])
        cause = "NaN or null" if math.isnan(value) else f"{value:g}, which is too large"
        raise ValueError(f"{part} {place[0] + 1} of {name} has {cause}")
