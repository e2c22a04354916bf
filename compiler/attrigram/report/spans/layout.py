"""Sets the pieces of an input in lines of equal columns, with room for the name of each part."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from attrigram.diagnostics import width_of
from attrigram.report.spans.backdrop import Piece
from attrigram.report.spans.bands import Band
from attrigram.report.text import shortened


@dataclass
class TextLine:
    pieces: list[Piece]
    lefts: list[int]
    """The column at which each piece begins."""
    rights: list[int]
    """The one past the room that it has."""

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def end(self) -> int:
        return self.pieces[-1].end

    def columns_of(self, band: Band) -> tuple[int, int]:
        covered = _covered(self.pieces, band)
        return self.lefts[covered[0]], self.rights[covered[-1]]


def within(bands: Iterable[Band], start: int, end: int) -> list[Band]:
    return [band for band in bands if band.start < end and start < band.end]


def _covered(pieces: Sequence[Piece], band: Band) -> range:
    first = bisect_right(pieces, band.start, key=lambda piece: piece.end)
    return range(first, bisect_left(pieces, band.end, key=lambda piece: piece.start))


def set_in_lines(pieces: list[Piece], bands: Iterable[Band], room: Callable[[Band], int], most: int) -> list[TextLine]:
    """Each band gets at least its `room`, and a line at most `most` columns."""
    pieces = [piece._replace(text=shortened(piece.text, most // 2 if piece.gap else most)) for piece in pieces]
    widths = [max(width_of(piece.text), 1) for piece in pieces]
    for band in sorted(bands, key=lambda band: band.end - band.start):
        covered = _covered(pieces, band)
        needed = min(room(band), most // 3)
        if 0 < len(covered) < needed:
            given = sum(widths[i] + pieces[i].gap for i in covered) - pieces[covered[-1]].gap
            widths[covered[-1]] += max(needed - given, 0)
    lines = []
    for own in _breaks(pieces, widths, most):
        lefts = list(accumulate((widths[i] + pieces[i].gap for i in own[:-1]), initial=0))
        lines.append(TextLine(pieces[own.start : own.stop], lefts, [left + widths[i] for left, i in zip(lefts, own)]))
    return lines


def _breaks(pieces: Sequence[Piece], widths: Sequence[int], most: int) -> Iterator[range]:
    first = used = 0
    for i, (piece, width) in enumerate(zip(pieces, widths)):
        if i > first and (used + width > most or pieces[i - 1].ends_line):
            yield range(first, i)
            first = i
            used = 0
        used += width + piece.gap
    if pieces:
        yield range(first, len(pieces))


def telling(stretches: Sequence[tuple[int, int]], bands: Iterable[Band], most: float) -> list[int]:
    """Which lines or strips to show of too many: those in which a mistake begins, then those with any part."""
    ranks = [2] * len(stretches)
    for band in bands:
        index = max(bisect_right(stretches, band.start, key=lambda stretch: stretch[0]) - 1, 0)
        ranks[index] = min(ranks[index], 0 if band.is_wrong else 1)
    return sorted(sorted(range(len(ranks)), key=ranks.__getitem__)[: int(min(most, len(ranks)))])
