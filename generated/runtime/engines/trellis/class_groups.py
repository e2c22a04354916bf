# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Classes of like size, which a large trellis sweeps apart from the others.

A trellis pads every class to the largest. A group wastes little on that, and its arrays have room for many lanes.
"""

from collections.abc import Sequence
from copy import copy

from ...core.grammar import Grammar
from ...densities.families import Densities
from ...densities.packed import NormalBank
from ...flags import HAS_ERRORS, HAS_NORMAL_BANKS

_GROUP_CELLS = 256
GROUP_LANES = 24  # with fewer, the calls for each group cost more than the padding


def groups_of(sizes: Sequence[int]) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for k in sorted(range(len(sizes)), key=lambda k: -sizes[k]):
        if groups[-1] and (len(groups[-1]) + 1) * sizes[groups[-1][0]] > _GROUP_CELLS:
            groups.append([])
        groups[-1].append(k)
    return groups


def with_classes(whole: Grammar, classes: Sequence[int]) -> Grammar:
    """A grammar that weighs tokens and edits for some of the classes only."""
    places = {k: place for place, k in enumerate(classes)}
    grammar = copy(whole)
    grammar.statistics = [whole.statistics[k] for k in classes]

    def kept(densities: Densities) -> Densities:
        return [(places[k], density) for k, density in densities if k in places]

    def narrowed(name: str, densities: Densities) -> Densities:
        if not any(each.get(name) for each in grammar.statistics):
            return []
        if HAS_NORMAL_BANKS and type(densities) is NormalBank:
            return NormalBank(grammar.statistics, name, lambda: kept(densities), densities.has_gaps, True)
        return kept(densities)

    grammar.densities = {name: narrowed(name, densities) for name, densities in whole.densities.items()}
    if HAS_ERRORS and whole.has_errors:
        grammar.lenient = {name: narrowed(name, densities) for name, densities in whole.lenient.items()}
        grammar.channels = copy(whole.channels)
        grammar.channels.each = [whole.channels.each[k] for k in classes]
        grammar.channels.close = [whole.channels.close[k] for k in classes]
    return grammar
