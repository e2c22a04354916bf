"""The functions with which a `measure` reads all the tokens of a pattern: their parameters and their sizes."""

from collections.abc import Callable
from dataclasses import dataclass

from attrigram.model.steps import Parameter, Values


@dataclass(frozen=True)
class Summary:
    """The runtime's function takes a table, and then the same parameters with the same defaults."""

    function: str
    parameters: dict[str, Parameter]
    size: Callable[[Values, int], int]
    """From its parameters and the size of its attribute. 0 stands for a number."""
    needs: tuple[dict[str, int | None], ...] = ()
    """The sets of attributes that it can read by name, with their sizes. None is any even size."""


def _whole(default: int | None, high: int, low: int = 1) -> Parameter:
    return Parameter("whole", default, low, high, required=default is None)


_ATTRIBUTE = {"name": Parameter("attribute", required=True)}
_WHERE = {
    "of": Parameter("symbols"),
    "part": Parameter("part"),
    "at": Parameter("motif"),
    "between": Parameter("motifs"),
}
_FOLDED = _ATTRIBUTE | _WHERE | {"default": Parameter("number", low=-1e300, high=1e300)}
_FOLD = Summary("fold_of", _FOLDED, lambda values, size: size)
READINGS = ("misfit", "place", "start", "end", "matches", "level", "height", "distance")
"""The functions of motifs."""
FOLDS = ("sum", "mean", "std", "min", "max", "first", "last")

SUMMARIES = dict.fromkeys(FOLDS, _FOLD) | {
    "count": Summary("count_of", _WHERE | {"run": Parameter("symbols")}, lambda values, size: 0),
    "median": Summary("quantile_of", _FOLDED, lambda values, size: size),
    "quantile": Summary(
        "quantile_of", _FOLDED | {"share": Parameter("number", high=1, required=True)}, lambda values, size: size
    ),
    "trend": Summary("trend_of", _FOLDED, lambda values, size: size),
    "roughness": Summary("roughness_of", _FOLDED, lambda values, size: size),
    "symbol_at": Summary("symbol_at", {"place": _whole(None, 10**9, -(10**9))}, lambda values, size: 0),
    "tally": Summary(
        "tally_of",
        {
            "symbols": Parameter("symbols", required=True),
            "places": _whole(1, 1000),
            "run": _whole(1, 8),
            "along": Parameter("length"),
        },
        lambda values, size: len(values["symbols"]) ** values["run"] * values["places"],
    ),
    "profile": Summary(
        "profile_of", _ATTRIBUTE | {"places": _whole(None, 1000)}, lambda values, size: values["places"] * (size or 1)
    ),
    "spectrum": Summary(
        "spectrum_of", _ATTRIBUTE | {"bands": _whole(None, 1000)}, lambda values, size: values["bands"] * (size or 1)
    ),
    "texture": Summary(
        "texture_of",
        _ATTRIBUTE | {"scales": _whole(None, 30), "places": _whole(1, 100)},
        lambda values, size: 42 * values["scales"] * values["places"] * (size or 1),
    ),
    "directions": Summary(
        "directions_of",
        {
            "cells": _whole(6, 16),
            "headings": _whole(8, 32, 2),
            "signed": Parameter("flag", True),
            "air": Parameter("number", 0.25, high=1),
        },
        lambda values, size: values["headings"] * values["cells"] ** 2,
        ({"pos": 2, "pen": 0}, {"path": None}, {"pos": 2, "axis": 2, "length": 0}),
    ),
    "outline": Summary(
        "outline_of",
        {"scales": _whole(6, 16), "harmonics": _whole(12, 100)},
        lambda values, size: (1 + 3 * values["scales"]) * values["harmonics"],
        ({"pos": 2},),
    ),
    "chords": Summary(
        "chords_of",
        {"arcs": _whole(6, 32), "lengths": _whole(8, 32, 2), "angles": _whole(5, 32, 2)},
        lambda values, size: values["arcs"] * values["lengths"] * values["angles"],
        ({"pos": 2},),
    ),
}
