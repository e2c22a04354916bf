# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The LR parser. A state maps each symbol to an entry, and the key of each rule to the state after it."""

import math
import sys
from collections.abc import Sequence
from typing import Any

from ..core.grammar import Grammar
from ..core.values import Pattern
from .inlined_loop import END_OF_PATTERN, InlinedLoop, packed_logs


class Lr(InlinedLoop):
    """An entry is (terminal, None, next state, 0) or (alternative, children less one, its rule's key, weight)."""

    fewest_for_columns = math.inf

    def __init__(self, grammar: Grammar, table: str, scan: Any = None) -> None:
        self.grammar, self.scan = grammar, scan
        rows = [row for row in map(str.split, table.split("\n")) if row]
        states: dict[str, dict[Any, Any]] = {row[0]: {} for row in rows}
        keys, matched = {rule: object() for rule in grammar.rules}, self.matched()
        for state, kind, name, *rest in rows:
            entry: tuple[str, Any, Any, int] = sys.intern(name), None, kind == "go" and states[rest[0]], 0
            if name in keys:
                states[state][keys[name]] = entry[2]
                continue
            if production := grammar.productions.get(name):
                entry = entry[0], len(production.symbols) - 1, keys[production.rule], packed_logs(grammar.weights[name])
            states[state] |= {
                key: entry for terminal in ([name] if kind == "go" else rest) for key in matched[terminal]
            }
        self.start = states["start"]

    def views(self, symbols: Sequence[Any]) -> list[Any]:
        return [*self.keys(symbols), END_OF_PATTERN]

    def derive(self, pattern: Pattern, k: int | None) -> Sequence[str]:
        states, steps = [self.start], list[str]()
        for position, view in enumerate(self.views(pattern[0])):
            if not _shift(states, view, steps):
                # A failed step may have reduced, so the states before it are found again.
                states = [self.start]
                for earlier in self.views(pattern[0])[:position]:
                    _shift(states, earlier, [])
                viable = [name for name, keys in self.matched().items() if keys and _shift(states.copy(), keys[0], [])]
                raise self.stuck(pattern[0], position, [name for name in viable if name != "$"], "$" in viable)
        return steps[:-1]


def _shift(states: list[Any], view: Any, steps: list[str]) -> bool:
    """Reduces as far as a token asks, and reads it."""
    while view in states[-1]:
        action, cut, goal, _ = states[-1][view]
        steps.append(action)
        if cut is None:
            states.append(goal)
            return True
        del states[len(states) - cut - 1 :]
        states.append(states[-1][goal])
    return False
