"""Lists every parse tree of a row of slots, by trying every split."""

from functools import cache
from typing import NamedTuple

from tests.properties.description import Terminal
from tests.properties.structure import fewest_terminals, is_loop, shortest_lengths

MOST_DERIVATIONS = 500


class TooMany(Exception):
    """The record has more derivations than are worth listing."""


class Tree(NamedTuple):
    symbol: object
    width: int
    choice: int | None = None
    parts: tuple = ()  # for each item of the alternative, the trees of its elements


def tie_order(tree):
    """The earlier alternative, then the children's lengths from the left, then the children themselves."""
    widths = [[element.width for element in part] for part in tree.parts]
    children = [(width, [tie_order(element) for element in part]) for width, part in zip(widths, tree.parts)]
    return tree.choice or 0, [sum(width) for width in widths], children


def capped(values, most=MOST_DERIVATIONS):
    listed = []
    for value in values:
        listed.append(value)
        if len(listed) > most:
            raise TooMany
    return listed


def parser(grammar):
    """A function from slots to trees. A slot is the place of one terminal: (edit, the symbol that was seen there)."""
    shortest = shortest_lengths(grammar.rules[0])

    def fits(terminal, edit, symbol):
        return edit == "delete" or grammar.matches(terminal, symbol) == (edit == "keep")

    @cache
    def trees(symbol, slots):
        if isinstance(symbol, Terminal):
            return [Tree(symbol, 1)] if len(slots) == 1 and fits(symbol, *slots[0]) else []
        return capped(
            Tree(symbol, len(slots), choice, parts)
            for choice, alternative in enumerate(symbol.alternatives)
            if not is_loop(symbol, alternative)
            for parts in sequences(tuple(alternative.items), slots)
        )

    @cache
    def sequences(items, slots):
        if not items:
            return [] if slots else [()]
        # Leaving room for the other items is what stops left recursion.
        least, room = fewest_terminals(items[:1], shortest), len(slots) - fewest_terminals(items[1:], shortest)
        return capped(
            (first, *rest)
            for cut in range(least, room + 1)
            for first in elements(items[0].symbol, items[0].least, items[0].most, slots[:cut])
            for rest in sequences(items[1:], slots[cut:])
        )

    @cache
    def elements(symbol, least, most, slots):
        absent = [] if least or slots else [()]
        if not most or len(slots) < shortest[symbol]:
            return absent
        least = max(least - 1, 0)
        # The last element takes all that is left, and any other leaves room for those that must follow.
        cuts = [len(slots)] if most == 1 else range(shortest[symbol], len(slots) - least * shortest[symbol] + 1)
        return absent + capped(
            (first, *rest)
            for cut in cuts
            for first in trees(symbol, slots[:cut])
            for rest in elements(symbol, least, most - 1, slots[cut:])
        )

    return lambda slots: trees(grammar.rules[0], tuple(slots))
