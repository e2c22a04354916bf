"""The ways to turn records into tokens, and what a grammar's own module then measures of them."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from attrigram.files import UserError
from attrigram.inference.search.survey import Survey, Value
from attrigram.inference.search.trial import Budget
from attrigram.learn.points import Array
from attrigram.loading import loads
from attrigram_templates.runtime.contours import _Contour
from attrigram_templates.runtime.images import _picture
from attrigram_templates.runtime.values import _Refusal

_LONGEST_SIGNAL = 256
_TOLERATED = 0.01
_SLOWDOWN = 8
"""The least search takes about so many times as long as reading the records."""
_PAIR, _NUMBER = Value(2), Value()


@dataclass(frozen=True)
class FrontEnd:
    text: str = ""
    """What follows `input`. Records that bring their tokens have none."""
    shape: str = "sequence"
    """`sequence`, `wave`, `path`, `strokes`, `loop`, `ring` for a loop of few tokens, or `set`."""
    columns: dict[str, Value] = field(default_factory=dict)
    givens: tuple[str, ...] = ()
    seconds: float = field(default=0, compare=False)
    """About how long one record takes."""


def front_ends(found: Survey) -> Iterator[FrontEnd]:
    """The likeliest first."""
    some = [record[found.kind] for record in found.records[:: len(found.records) // 200 + 1] if found.kind in record]
    sizes = [len(each) for each in some if isinstance(each, list | tuple | np.ndarray)] or [1]
    if found.kind == "signal":
        yield from _of_signals(float(np.median(sizes)))
    elif found.kind == "strokes":
        yield from _of_strokes(float(np.median(sizes)))
    elif found.kind == "image":
        pixels = float(np.mean([_pixels(each) for each in some[:: len(some) // 10 + 1]]))
        tracing = 1.5e-3 + 1e-8 * pixels
        sizes_of = ("area", "perimeter", "major", "minor", "hole_area")
        yield FrontEnd(
            "contour(samples=128, smooth=0.7, relative=True, coarse=160)", "loop", {"pos": _PAIR}, sizes_of, tracing
        )
        columns = {"pos": _PAIR, "curvature": _NUMBER}
        yield FrontEnd("contour(samples=32, smooth=0.5, relative=True, coarse=160)", "ring", columns, sizes_of, tracing)
        yield from _upwrites(2, 4e-3 + 1.6e-7 * pixels)
    elif found.kind == "points":
        widths = Counter(len(each[0]) for each in some if np.size(each[:1]) and np.ndim(each[0]) == 1)
        yield from _upwrites(widths.most_common(1)[0][0] if widths else 2, 4e-3 + 3e-6 * np.mean(sizes))
    else:
        yield FrontEnd(columns=found.columns)


def _of_signals(usual_length: float) -> Iterator[FrontEnd]:
    step = math.ceil(usual_length / _LONGEST_SIGNAL) or 1
    coarse = [f"step={step}", f"smooth={step / 2:g}"] * (step > 1)
    for options in [coarse, [*coarse, 'normalize="sd"'], []][: 3 if coarse else 2]:
        seconds = 1e-4 + usual_length * (1e-7 + 4e-6 / (step if options else 1))
        columns = {"value": _NUMBER, "slope": _NUMBER}
        yield FrontEnd(f"signal({', '.join(options)})", "wave", columns, ("duration",), seconds)


def _pixels(image: Any) -> int:
    """Of one that cannot be read, none."""
    try:
        return int(_picture(image, "grey", _Contour().max_pixels).grey.size)
    except (ValueError, _Refusal):
        return 0


def _of_strokes(usual_count: float) -> Iterator[FrontEnd]:
    point, givens = {"pos": _PAIR, "dir": _PAIR, "pen": _NUMBER}, ("stroke_count", "aspect")
    few = FrontEnd("strokes(samples=32, stretch=0.5)", "path", point, givens, 3e-4)
    many = FrontEnd("strokes(samples=128)", "path", point, givens, 1e-3)
    each = FrontEnd('strokes(per="stroke", samples=5, stretch=1)', "strokes", {"path": Value(10)}, givens, 3e-4)
    upright = FrontEnd("strokes(samples=32, stretch=0.5, upright=1)", "path", point, givens, 3e-4)
    yield from [each, many, few] if usual_count > 4 else [many, few, each] if usual_count > 1 else [few, upright, many]


def _upwrites(dim: int, seconds: float) -> Iterator[FrontEnd]:
    balls = f"points({f'dim={dim}' * (dim != 2)}) -> ball(radius=0.12)"
    columns = {"pos": Value(dim), "axis": Value(dim), "length": _NUMBER, "minor": _NUMBER}
    summary = ("count", "length", "length_sd", "horizontal", *(f"alignment_{k}" for k in range(1, 5)))
    yield FrontEnd(balls, "set", columns, ("extent", *(f"ball_{name}" for name in summary)), seconds)
    givens = tuple(f"segment_{name}" for name in summary)
    segments = f"{balls} -> link(shortest=0.4)"
    yield FrontEnd(segments, "set", columns, ("extent", *givens), 1.3 * seconds)
    if dim == 2:
        whole = {"parts": _NUMBER, "shape": Value(17)}
        yield FrontEnd(f"{segments} -> faces(gap=0.6) -> all(order=6)", "set", whole, givens, 1.5 * seconds)


class View:
    """The records as one front end sees them. `faults` has the status and the message for each that it cannot read."""

    def __init__(self, front: FrontEnd, found: Survey, records: Sequence[dict[str, Any]]) -> None:
        self.front, self.columns, self.has_symbols = front, front.columns, found.kind == "symbols"
        self.givens = {n: v for n, v in found.givens.items() if n not in self.columns} | dict.fromkeys(
            front.givens, _NUMBER
        )
        self.patterns: list[Any] = []
        self.faults: dict[int, tuple[str, str]] = {}
        module = self._module([f"input {front.text}"] * bool(front.text))
        for i, record in enumerate(records):
            try:
                self.patterns.append(module._read(module._MODEL.grammar, record))
            except ValueError as error:
                self.faults[i] = "invalid", str(error)
            except module._Refusal as refusal:
                self.faults[i] = refusal.args
        self.symbols: list[list[str]] = [symbols for symbols, _ in self.patterns]
        self.lengths: Array = np.array(list(map(len, self.symbols)), np.intp)
        self.table = module._from_lists(module._MODEL.grammar, self.symbols, [values for _, values in self.patterns])

    def _module(self, lines: list[str]) -> Any:
        lines = [
            "grammar probe",
            *lines,
            f"terminal token{self.attributes(self.columns)} = any",
            "rule Pattern -> token*",
        ]
        text = "\n".join([*lines, *self.given_lines(self.givens)])
        return loads(text, engine="trellis")

    def attributes(self, names: Iterable[str]) -> str:
        """The brackets of a terminal that has those of some names that are attributes."""
        declared = ", ".join(value.declared(name) for name, value in self.columns.items() if name in names)
        return declared and f"({declared})"

    def given_lines(self, names: Iterable[str]) -> list[str]:
        declared = ", ".join(value.declared(name) for name, value in self.givens.items() if name in names)
        return [f"given {declared}"] * bool(declared)

    def measure(self, expressions: Sequence[str]) -> list[Array]:
        """The value of each, with a row for each pattern."""
        names = [f"_{i}" for i in range(len(expressions))]
        grammar = self._module([f"measure {name} = {text}" for name, text in zip(names, expressions)])._MODEL.grammar
        givens = dict.fromkeys(names, np.zeros(len(self.lengths))) | (self.table.givens or {})
        found = grammar.measured.table(grammar, self.table._replace(givens=givens)).givens if names else {}
        return [found[name] for name in names]

    @cached_property
    def alphabet(self) -> list[str]:
        """Commonest first."""
        counts = Counter(symbol for symbols in self.symbols for symbol in symbols if symbol is not None)
        return sorted(counts, key=lambda symbol: (-counts[symbol], symbol))

    @cached_property
    def usual_symbols(self) -> list[str]:
        """The commonest, which make up all but a thousandth of the tokens."""
        counts = Counter(symbol for symbols in self.symbols for symbol in symbols)
        shares = np.cumsum([counts[symbol] for symbol in self.alphabet]) / max(counts.total(), 1)
        return self.alphabet[: int(shares.searchsorted(0.999)) + 1]

    @cached_property
    def numbers(self) -> list[str]:
        """The attributes that every token has, and that are no ids."""
        return [name for name, value in self.columns.items() if not value.is_id and not value.default]

    def bearers(self, name: str) -> set[str]:
        """The symbols of the tokens that have an attribute."""
        column = self.table.columns[name].reshape(len(self.table.codes), -1)[:, 0]
        return {self.table.vocabulary[code] for code in np.unique(self.table.codes[column == column])}

    def width(self, names: Iterable[str]) -> int:
        return sum(self.columns[name].size or 1 for name in names)


def first_view(found: Survey, budget: Budget, seed: int) -> View:
    """By the first front end, unless another reads what it often cannot. Unread records leave the survey."""
    fronts = list(front_ends(found))
    _thin_out(found, fronts[0], budget, seed)
    budget.spend(fronts[0].seconds * len(found.records), "reading")
    view = View(fronts[0], found, found.records)
    for front in fronts[1:] if len(view.faults) > _TOLERATED * len(found.records) else ():
        some = [found.records[i] for i in view.faults][:20]
        if some and 2 * len(View(front, found, some).faults) < len(some):
            budget.spend(front.seconds * len(found.records), "reading")
            view = min(view, View(front, found, found.records), key=lambda each: len(each.faults))
    for i, fault in view.faults.items():
        found.skip(found.records[i], *fault)
    if not view.patterns:
        raise UserError(f"no record can be used; record {found.records[0]['id']}: {view.faults[0][1]}")
    found.records = [record for i, record in enumerate(found.records) if i not in view.faults]
    return view


def later_views(found: Survey, first: View, budget: Budget, hopeless: Container[str] = ()) -> Iterator[View]:
    """Those that read every record, as far as the budget goes."""
    others = list(front_ends(found))
    for front in others[others.index(first.front) + 1 :]:
        if front.shape not in hopeless and budget.allows(
            front.seconds * len(found.records), f"reading through {front.text}", 0.3
        ):
            view = View(front, found, found.records)
            if not view.faults:
                yield view


def _thin_out(found: Survey, front: FrontEnd, budget: Budget, seed: int) -> None:
    """Keeps a random share of a large data set, but small classes whole."""
    some = found.records[:: len(found.records) // 1000 + 1]
    values = np.mean([sum(len(x) for x in record.values() if isinstance(x, list)) for record in some])
    most = max(int(budget.seconds / (_SLOWDOWN * (front.seconds + 2e-6 * values + 2e-4))), 200)
    if len(found.records) > most:
        sizes, draws = (
            Counter(r["label"] for r in found.records),
            np.random.default_rng(seed).random(len(found.records)),
        )
        kept = [r for r, draw in zip(found.records, draws) if draw < max(most / len(draws), 50 / sizes[r["label"]])]
        found.notes.append(f"the budget allows {len(kept):,} of the {len(draws):,} records; `--budget` allows more")
        found.records = kept
