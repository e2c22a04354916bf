# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The LR parser, a token at a time and with a stack that never changes."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..engines.lr import Lr, LrState
from .shifts import Linked, Shift, ShiftParser


class LrShifts(ShiftParser["Linked[LrState]"]):
    def __init__(self, engine: Lr, watched: Collection[str]) -> None:
        self.first = engine.first_state, None
        self.watched = watched
        self.keys = {terminal: keys[0] for terminal, keys in engine.matched().items() if keys}

    def shifts(self, state: Linked[LrState], terminals: Collection[str]) -> Iterator[Shift]:
        return filter(None, (self._shift(state, terminal) for terminal in terminals if terminal in self.keys))

    def _shift(self, stack: Linked[LrState], terminal: str) -> Shift | None:
        key = self.keys[terminal]
        reductions: list[str] = []
        while stack and key in stack[0]:
            action, cut, goal, _ = stack[0][key]
            if cut is None:
                return Shift(terminal, tuple(reductions), (goal, stack)) if action == terminal else None
            if action in self.watched:
                reductions.append(action)
            for _ in range(cut + 1):
                stack = stack and stack[1]
            stack = stack and (stack[0][goal], stack)
        return None
