"""Classes of like size, which a large trellis sweeps apart from the others.

A trellis pads every class to the largest. A group wastes little on that, and its arrays have room for many lanes.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any

from .densities import _Densities
from .features import _BANKS, _ERRORS
from .grammar import _Grammar
from .large import _Bank

_GROUP_CELLS = 256
_GROUP_LANES = 24  # with fewer, the calls for each group cost more than the padding


def _groups_of(sizes: Sequence[int]) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for k in sorted(range(len(sizes)), key=lambda k: -sizes[k]):
        if groups[-1] and (len(groups[-1]) + 1) * sizes[groups[-1][0]] > _GROUP_CELLS:
            groups.append([])
        groups[-1].append(k)
    return groups


def _with_classes(whole: _Grammar, classes: Sequence[int]) -> _Grammar:
    """A grammar that weighs tokens and edits for some of the classes only."""
    grammar, places = copy(whole), {k: place for place, k in enumerate(classes)}
    grammar.statistics = [whole.statistics[k] for k in classes]

    def kept(densities: _Densities) -> _Densities:
        return [(places[k], density) for k, density in densities if k in places]

    def narrowed(name: str, densities: _Densities) -> Any:
        if not any(each.get(name) for each in grammar.statistics):
            return []
        if _BANKS and type(densities) is _Bank:
            return _Bank(grammar.statistics, name, lambda: kept(densities), densities.has_gaps)
        return kept(densities)

    grammar.densities = {name: narrowed(name, densities) for name, densities in whole.densities.items()}
    if _ERRORS:
        grammar.lenient = {name: narrowed(name, densities) for name, densities in whole.lenient.items()}
        grammar.channels = copy(whole.channels)
        grammar.channels.each = [whole.channels.each[k] for k in classes]
        grammar.channels.close = [whole.channels.close[k] for k in classes]
    return grammar
