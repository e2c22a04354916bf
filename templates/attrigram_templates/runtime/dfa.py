"""The table-driven DFA.

A view is what is known at a token: its symbol and, where one token does not settle a choice, the states from which
the rest of the pattern can be finished. A view maps each state to its one edge, and each symbol to the view before.
"""

import sys
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from operator import getitem
from typing import Any

from .automaton import _Automaton, _postfix
from .dfa_columns import _Lockstep
from .features import _LOOKAHEAD
from .grammar import _Grammar
from .scanner import _END, _packed, _Scanner
from .tables import _Table
from .values import _Array, _Pattern


class _Dfa(_Automaton, _Scanner):
    def __init__(self, grammar: _Grammar, table: str, scan: Any = None, columns: bool = False) -> None:
        rows = [row for row in map(str.split, table.split("\n")) if row]
        actions = [sys.intern(row.pop(3)) for row in rows]
        super().__init__(grammar, rows)
        self.scan, self.has_columns, self.fewest_for_columns = scan, columns, 100 if columns else float("inf")
        self.states = {name: object() for name in (*self.leaving, "$")}
        self.start, matched = self.states["start"], self.matched()
        self.edge_of: dict[int, int] = {}  # by the identity of an entry
        self.reading: dict[Any, list[tuple[str, Any, Any]]] = {key: [] for keys in matched.values() for key in keys}
        for number, (edge, action) in enumerate(zip(self.edges, actions)):
            entry = action, self.states[edge.target], _packed(self.logs(edge.steps))
            self.edge_of[id(entry)] = number
            for key in matched[edge.terminal]:
                self.reading[key].append((edge.terminal, self.states[edge.source], entry))
        self.last = {state: entry for _, state, entry in self.reading.pop(_END)}
        self.is_local = all(len({state for _, state, _ in each}) == len(each) for each in self.reading.values())
        self.is_local &= len(self.last) == sum(edge.terminal == "$" for edge in self.edges)
        self.every_view = [self.last]
        before: dict[Any, dict[Any, Any]] = {}  # by the states that can finish
        for view in self.every_view:
            ahead = None if self.is_local else frozenset(view)
            if ahead not in before:
                before[ahead], alike = {}, dict[Any, Any]()
                for key, entries in self.reading.items():
                    found = {state: entry for _, state, entry in entries if ahead is None or entry[1] in ahead}
                    if found:
                        before[ahead][key] = alike.setdefault(tuple(map(id, found.values())), found)
                self.every_view += alike.values()
        self.before = [before[None if self.is_local else frozenset(view)] for view in self.every_view]
        if _LOOKAHEAD and not self.is_local:
            for view, earlier in zip(self.every_view, self.before):
                view.update(earlier)

    def views(self, symbols: Sequence[Any]) -> list[Any]:
        if _LOOKAHEAD and not self.is_local:
            return list(accumulate(self.keys(symbols)[::-1], getitem, initial=self.last))[::-1]
        return [*map(self.before[0].__getitem__, self.keys(symbols)), self.last]

    def derive(self, pattern: _Pattern, k: int | None) -> Sequence[str]:
        state, path = self.start, []
        try:
            for view in self.views(pattern[0]):
                path.append(self.edges[self.edge_of[id(view[state])]])
                state = view[state][1]
        except LookupError:
            raise self.failure(pattern[0]) from None
        return _postfix((edge.terminal, edge.steps) for edge in path)

    @cached_property
    def lockstep(self) -> _Lockstep:
        return _Lockstep(self)

    def score_columns(self, table: _Table, unsure: _Array) -> _Array:
        return self.lockstep.score(table, unsure) if self.has_columns else super().score_columns(table, unsure)
