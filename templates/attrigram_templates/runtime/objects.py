"""An answer for every object in a picture."""

from typing import Any, NamedTuple

from .batches import _answer
from .grammar import _grammars
from .outlines import _centre_and_axes, _Outline
from .results import Result
from .values import _Refusal


class Found(NamedTuple):
    """An object: its centre (x, y) and its box (left, top, right, bottom) in pixels, and what it is."""

    centre: tuple[float, float]
    box: tuple[float, float, float, float]
    result: Result


def recognize_objects(image: Any, **values: Any) -> list[Found]:
    """Classifies each object in a picture, from the top down. A picture that cannot be used is a ValueError."""
    try:
        return [_found(outline, values) for outline in _objects(image)]
    except _Refusal as refusal:
        raise ValueError(refusal.args[1]) from None


def _objects(image: Any) -> list[_Outline]:
    """The first grammar that reads images says what counts as an object."""
    sources = [grammar.front.source for grammar in _grammars() if grammar.front]
    outlines: list[_Outline] = next(source for source in sources if hasattr(source, "objects")).objects(image)
    return sorted(outlines, key=lambda each: (each.path.imag.min(), each.path.real.min()))


def _found(outline: _Outline, values: dict[str, Any]) -> Found:
    centre, x, y = _centre_and_axes(outline)[0], outline.path.real, outline.path.imag
    box = float(x.min()), float(y.min()), float(x.max()), float(y.max())
    return Found((centre.real, centre.imag), box, _answer(values | {"image": outline}))
