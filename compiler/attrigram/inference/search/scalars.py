"""The single numbers and ids that an identification rule may test."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from attrigram.emit.layout import literal, quote
from attrigram.inference.naming import name_part
from attrigram.inference.search.views import View
from attrigram.learn.points import Array

_MOST_SYMBOLS, _MOST_IN_PARTS, _MOST_RUNS, _MOST_PLACES, _MOST_SCALARS = 24, 8, 30, 100, 16


class Scalar(NamedTuple):
    """One number or id, for an identification rule to test."""

    name: str
    text: str
    column: Array
    unit: str = ""
    """Those that have the same one can be added."""


def scalars(view: View) -> list[Scalar]:
    found = list(_scalar_texts(view))
    columns = view.measure([text for _, text, _ in found])
    return [Scalar(name, text, column, unit) for (name, text, unit), column in zip(found, columns)]


def _scalar_texts(view: View) -> Iterator[tuple[str, str, str]]:
    yield "token_count", "count()", ""
    for name, value in view.givens.items():
        for i in range(min(value.size, _MOST_SCALARS)):
            yield f"{name}_{i}", f"{name}[{i}]", ""
        if not value.size:
            yield name, name, "" if value.is_id else "given"
    if view.has_symbols:
        yield from _symbol_scalars(view)
    elements = [
        (name, f"{name}_{i}" if value.size else name, f"[{i}]" * bool(value.size))
        for name, value in view.columns.items()
        for i in range(value.size or 1)
        if not value.is_id and view.front.shape not in ("loop", "ring")
    ][:_MOST_SCALARS]
    cuts = [8, 3] if len(elements) <= 4 else [3]
    parts = [(k, n) for n in cuts for k in range(n) if 2 * n <= np.median(view.lengths) and view.front.shape != "set"]
    for name, short, index in elements:
        for fold in "sum", "mean", "std", "min", "max", "first", "last":
            yield f"{fold}_{short}", _fold(fold, name, index), short * (fold not in ("std", "mean"))
        for part, where in (_part(k, n) for k, n in parts):
            for fold in "mean", "std", "min", "max":
                yield f"{fold}_{short}_{part}", _fold(fold, name, index, where), ""
        bearers = view.bearers(name)
        for symbol in [each for each in view.alphabet if each in bearers][: _MOST_SYMBOLS * 2 // len(elements)]:
            for fold in "sum", "max":
                text = _fold(fold, name, index, f", of={quote(symbol)}")
                yield f"{fold}_{short}_of_{name_part(symbol)}", text, short


def _part(k: int, n: int) -> tuple[str, str]:
    """Its name, and the argument that confines a summary to it."""
    return f"in_part_{k + 1}_of_{n}", f", part=[{k / n:.3g}, {(k + 1) / n:.3g}]"


def _fold(fold: str, name: str, index: str, where: str = "") -> str:
    return f"{fold}({name}{where}{', default=0' * (fold != 'sum')}){index}"


def _symbol_scalars(view: View) -> Iterator[tuple[str, str, str]]:
    for symbol in view.alphabet[: 4 * _MOST_SYMBOLS]:
        yield f"count_of_{name_part(symbol)}", f"count(of={quote(symbol)})", "count"
    some = view.symbols[:: int(view.lengths.sum()) // 100_000 + 1]
    for size in 2, 3:
        runs = Counter(run for symbols in some for run in zip(*(symbols[i:] for i in range(size))))
        for run in sorted(runs, key=lambda run: (-runs[run], run))[:_MOST_RUNS]:
            yield f"runs_of_{'_'.join(map(name_part, run))}", f"count(run={literal(list(run))})", ""
            for name, where in (_part(k, 2) for k in range(2) if np.median(view.lengths) >= 16):
                yield f"runs_of_{'_'.join(map(name_part, run))}_{name}", f"count(run={literal(list(run))}{where})", ""
    for n in (each for each in (2, 4) if 8 * each <= np.median(view.lengths)):
        for k, symbol in product(range(n), view.usual_symbols[:_MOST_IN_PARTS]):
            name, where = _part(k, n)
            yield f"count_of_{name_part(symbol)}_{name}", f"count(of={quote(symbol)}{where})", f"count_{name}"
    is_aligned = view.lengths.min() == view.lengths.max()
    for place in range(min(view.lengths.max(), _MOST_PLACES)) if is_aligned else (0, 1, 2, -3, -2, -1):
        yield f"symbol_{place}" if place >= 0 else f"symbol_{-place}_from_end", f"symbol_at({place})", ""
