# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The parts of one derivation, by their tokens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..core.grammar import Grammar

Place = tuple[int, int, str]  # a part's first token, the one past its last, and its label


def place_of(first: int, past: int, label: str, size: int) -> Place:
    """A part of a rotated pattern starts inside it, and may end past it."""
    return (first - size, past - size, label) if first >= size else (first, past, label)


def places_in(grammar: Grammar, size: int, steps: Sequence[str]) -> list[Place]:
    """Parents first, and from left to right. A part of no tokens is none, and equal ones count once."""
    found = []
    starts: list[int] = []  # of the nodes that wait for their parent
    start = position = grammar.steps[steps[-1]].rotation
    for text in steps:
        step = grammar.steps[text]
        if step.kind == "alternative":
            children = len(grammar.productions[text].symbols)
            if not children:
                starts.append(start)
            elif children > 1:
                del starts[1 - children :]
        elif step.kind == "terminal":
            position += step.edit != "delete"
            if step.edit == "insert":
                continue
            starts.append(start)
            start = position
        if step.owner in grammar.parts and starts[-1] < start:
            found.append((starts[-1], start, grammar.parts[step.owner]))
    found.reverse()
    found.sort(key=lambda place: place[0])
    return list(dict.fromkeys(place_of(*place, size) for place in found))
