# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""An answer for every object in a picture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.results import AttributesT, Result
from ..core.values import Record
from .outlines import Outline, centre_and_axes

if TYPE_CHECKING:
    from ..core.model import Model


class Found(NamedTuple):
    """An object: its centre (x, y) and its box (left, top, right, bottom) in pixels, and what it is."""

    centre: tuple[float, float]
    box: tuple[float, float, float, float]
    result: Result[Any]


def objects_in(model: Model[AttributesT], image: object) -> list[Outline]:
    """The first grammar that reads images says what counts as an object."""
    sources = [grammar.front.source for grammar in model.grammars if grammar.front]
    outlines: list[Outline] = next(source for source in sources if hasattr(source, "objects")).objects(image)
    return sorted(outlines, key=lambda each: (each.path.imag.min(), each.path.real.min()))


def found_object(model: Model[AttributesT], outline: Outline, values: Record) -> Found:
    centre, x, y = centre_and_axes(outline)[0], outline.path.real, outline.path.imag
    box = float(x.min()), float(y.min()), float(x.max()), float(y.max())
    return Found((centre.real, centre.imag), box, model.answer({**values, "image": outline}))
