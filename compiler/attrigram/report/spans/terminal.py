"""The parts of a pattern under its text, its tokens or a sketch of its signal, for a terminal."""

import math
from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np

from attrigram.data.results import shown
from attrigram.diagnostics import counted, width_of
from attrigram.report.spans.backdrop import Backdrop, Piece
from attrigram.report.spans.bands import MOST_LANES, Band, PartsView, lanes, unwrapped
from attrigram.report.spans.layout import TextLine, set_in_lines, telling, within
from attrigram.report.text import shortened, table
from attrigram_templates.runtime.numerics.arrays import Floats

_COLUMNS, _LINES, _ROWS, _CURVES = 100, 6, 20, 3
_BARS = "▁▂▃▄▅▆▇█"
_COLUMNS_A_PART = 5

Row = tuple[str, str]
"""A title, and what stands beside it."""


def parts_text(view: PartsView, is_full: bool) -> list[str]:
    backdrop = view.backdrop
    sides = {title: unwrapped(bands, backdrop.length) for title, bands in view.sides.items()}
    bands = [band for side in sides.values() for band in side]
    is_deep = view.is_deep and backdrop.has_words
    pieces, sketches = _pieces(backdrop, bands)
    has_room = backdrop.has_words and not is_deep and not backdrop.has_letters
    lines = set_in_lines(pieces, bands, lambda band: has_room * (width_of(shown(band.label)) + 2), _COLUMNS)
    chosen = telling([(line.start, line.end) for line in lines], bands, math.inf if is_full else _LINES)
    rows: list[Row] = []
    for index in chosen:
        line = lines[index]
        rows += [("", "")] * bool(rows)
        rows += _input_rows(line, sketches, index, len(lines) > 1)
        rows += _bracket_rows(line, sides) if is_deep else _lane_rows(line, sides)
    found = _titled(rows)
    if len(chosen) < len(lines):
        found.append(f"  ... {counted(len(lines) - len(chosen), 'more line')}: see --full")
    listed, rest = view.rows(math.inf if is_full else _ROWS)
    if listed:
        found += ["", *(f"  {line}" for line in table(listed, left=len(listed[0])))]
    return found + [f"  ... {counted(rest, 'more part')}: see --full"] * bool(rest)


def motifs_text(backdrop: Backdrop, bands: Sequence[Band]) -> list[str]:
    """The whole pattern on one line, and under it a line for each motif."""
    length = backdrop.length
    columns = min(length, _COLUMNS * 3 // 5)
    edges = np.arange(columns + 1) * length // columns
    rows = [(name, _sketch(values, edges)) for name, values in list(backdrop.curves.items())[:_CURVES]]
    if backdrop.has_words or backdrop.path:
        is_spelled = backdrop.has_letters and backdrop.text is None and columns == length == len(backdrop.symbols)
        rows = [("", "".join(shown(symbol)[0] for symbol in backdrop.symbols))] * is_spelled
    for band in bands:
        marks = ["."] * columns
        for part in unwrapped([band], length):
            first = int(edges.searchsorted(part.start, "right")) - 1
            past = int(edges.searchsorted(part.end))
            marks[first:past] = "=" * (past - first)
        if band.attributes == {"misfit": 1}:  # a run of which nothing fits
            rows.append((band.label, f"{'.' * columns}  nowhere"))
            continue
        words = shortened(shown(band.text or ""), 40) if backdrop.has_words else ""
        rows.append((band.label, f"{''.join(marks)}  [{band.start}:{band.end}] {band.values} {words}"))
    return ["where each motif fits best", *_titled(rows)]


def _titled(rows: Sequence[Row]) -> list[str]:
    titles = [shortened(shown(title), 28) for title, _ in rows]
    width = max(map(width_of, titles), default=0)
    return [f"  {title}{' ' * (width - width_of(title))}  {text}".rstrip() for title, (_, text) in zip(titles, rows)]


def _pieces(backdrop: Backdrop, bands: Sequence[Band]) -> tuple[list[Piece], dict[str, str]]:
    """Curves are cut into bins of one column, and come with a character for each."""
    if backdrop.has_words:
        return backdrop.pieces(edge for band in bands for edge in (band.start, band.end)), {}
    usual = median(band.end - band.start for band in bands) if bands else backdrop.length
    size = max(min(int(usual / _COLUMNS_A_PART), math.ceil(backdrop.length / _COLUMNS)), 1)
    edges = np.append(np.arange(0, backdrop.length, size), backdrop.length)
    sketches = {name: _sketch(values, edges) for name, values in list(backdrop.curves.items())[:_CURVES]}
    return [Piece(start, end, " ") for start, end in zip(edges.tolist(), edges[1:].tolist())], sketches


def _sketch(values: Floats, edges: Iterable[int]) -> str:
    """Each bin shows its value that is furthest from the median, so that a spike is not lost. A gap is blank."""
    known = values[np.isfinite(values)]
    if not len(known):
        return ""
    starts = list(edges)[:-1]
    highs = np.fmax.reduceat(values, starts)
    lows = np.fmin.reduceat(values, starts)
    extremes = np.where(highs + lows >= 2 * np.median(known), highs, lows)
    heights = (extremes - known.min()) / (np.ptp(known) or 1) * (len(_BARS) - 1)
    return "".join(_BARS[round(height)] if math.isfinite(height) else " " for height in heights.tolist())


def _input_rows(line: TextLine, sketches: dict[str, str], index: int, is_numbered: bool) -> list[Row]:
    place = f"at {line.start}" if is_numbered else ""
    if not sketches:
        return [(place, _placed(zip(line.lefts, (piece.text for piece in line.pieces))))]
    rows = [(name, sketch[index * _COLUMNS : (index + 1) * _COLUMNS]) for name, sketch in sketches.items()]
    return [(place, "")] * is_numbered + rows


def _placed(texts: Iterable[tuple[int, str]]) -> str:
    """From left to right. One that would begin inside the last loses its start."""
    found = ""
    for column, text in texts:
        gap = column - width_of(found)
        found += " " * gap + text[max(-gap, 0) :]
    return found


def _lane_rows(line: TextLine, sides: dict[str, list[Band]]) -> list[Row]:
    rows = []
    for title, bands in sides.items():
        for depth, lane in enumerate(lanes(within(bands, line.start, line.end))[:MOST_LANES] or [[]]):
            marks = _placed((line.columns_of(band)[0], _bracketed(band, line)) for band in lane)
            rows.append(("" if depth else title, marks))
    return rows


def _bracketed(band: Band, line: TextLine) -> str:
    """Open at an end that lies on another line."""
    left, right = line.columns_of(band)
    label = shown(band.label)
    if right - left < 3:
        return _cut(label, right - left)
    opening = "[" if band.start >= line.start else "-"
    closing = "]" if band.end <= line.end else "-"
    return opening + _cut(label, right - left - 2) + closing


def _cut(label: str, width: int) -> str:
    label = label[:width]
    while width_of(label) > width:
        label = label[:-1]
    return label + "-" * (width - width_of(label))


def _bracket_rows(line: TextLine, sides: dict[str, list[Band]]) -> list[Row]:
    """Dot-bracket notation, with a mark under each end of a part that is wrong."""
    rows = []
    wrong: dict[int, str] = {}
    for title, bands in sides.items():
        marks = {left: "." for left, piece in zip(line.lefts, line.pieces) if piece.text != " "}
        for band in within(bands, line.start, line.end):
            left, right = line.columns_of(band)
            ends = [(left, "(")] * (band.start >= line.start) + [(right - 1, ")")] * (band.end <= line.end)
            marks.update(ends)
            wrong.update((column, "^") for column, _ in ends if band.is_wrong)
        rows.append((title, _placed(sorted(marks.items()))))
    return rows + [("wrong", _placed(sorted(wrong.items())))] * bool(wrong)
