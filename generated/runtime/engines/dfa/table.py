# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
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

from ...batch.table import Table
from ...core.grammar import Grammar
from ...core.values import Array, Pattern
from ..automaton import Automaton, postfix
from ..inlined_loop import END_OF_PATTERN, InlinedLoop, packed_logs
from .lockstep import Lockstep


class Dfa(Automaton, InlinedLoop):
    def __init__(self, grammar: Grammar, table: str, scan: Any = None, columns: bool = False, noted: Any = ()) -> None:
        """`columns` says whether batches can run in NumPy, and `noted` which root attributes they can report."""
        self.noted = noted
        rows = [row for row in map(str.split, table.split("\n")) if row]
        actions = [sys.intern(row.pop(3)) for row in rows]
        super().__init__(grammar, rows)
        self.scan, self.has_columns = scan, columns
        self.fewest_for_columns = self.fewest_for_columns if columns else float("inf")
        self.states = {name: object() for name in (*self.leaving, "$")}
        matched = self.matched()
        self.edge_of: dict[int, int] = {}  # by the identity of an entry
        self.reading: dict[Any, list[tuple[Any, Any]]] = {key: [] for keys in matched.values() for key in keys}
        for number, (edge, action) in enumerate(zip(self.edges, actions)):
            entry = action, self.states[edge.target], packed_logs(self.logs(edge.steps))
            self.edge_of[id(entry)] = number
            for key in matched[edge.terminal]:
                self.reading[key].append((self.states[edge.source], entry))
        self.is_local = all(len(dict(each)) == len(each) for each in self.reading.values())
        self.start = self._by_symbol()
        self.last = dict(self.reading.pop(END_OF_PATTERN))
        self.every_view = [self.last]
        before: dict[Any, dict[Any, Any]] = {}  # by the states that can finish
        for view in self.every_view:
            ahead = None if self.is_local else frozenset(view)
            if ahead not in before:
                before[ahead], alike = {}, dict[Any, Any]()
                for key, entries in self.reading.items():
                    found = {state: entry for state, entry in entries if ahead is None or entry[1] in ahead}
                    if found:
                        before[ahead][key] = alike.setdefault(tuple(map(id, found.values())), found)
                self.every_view += alike.values()
        self.before = [before[None if self.is_local else frozenset(view)] for view in self.every_view]
        if not self.is_local:
            for view, earlier in zip(self.every_view, self.before):
                view.update(earlier)
        self.looks_ahead = not self.start
        self.start = self.start or self._by_view()

    def _by_symbol(self) -> dict[Any, Any]:
        """The plain loop's table: a state maps a symbol to an action, the next state and a weight.

        Edges that do the same are taken together, so a choice can wait until it matters. Empty if one cannot.
        """
        leaving: dict[Any, list[tuple[Any, Any]]] = {state: [] for state in self.states.values()}
        for key, entries in self.reading.items():
            for state, entry in entries:
                leaving[state].append((key, entry))
        rows: dict[Any, dict[Any, Any]] = {(first := frozenset([self.states["start"]])): {}}
        queue = [first]
        for states in queue:
            choices: dict[Any, list[Any]] = {}
            for key, entry in (pair for state in states for pair in leaving[state]):
                choices.setdefault(key, []).append(entry)
            for key, alike in choices.items():
                if len({(action, weight) for action, _, weight in alike}) > 1 or len(rows) > 4 * len(leaving):
                    return {}
                if (targets := frozenset(target for _, target, _ in alike)) not in rows:
                    rows[targets] = {}
                    queue.append(targets)
                rows[states][key] = alike[0][0], rows[targets], alike[0][2]
        return rows[first]

    def _by_view(self) -> dict[Any, Any]:
        rows: dict[Any, dict[Any, Any]] = {state: {} for state in self.states.values()}
        for view in self.every_view:
            for state in view.keys() & rows.keys():
                rows[state][id(view)] = view[state][0], rows[view[state][1]], view[state][2]
        return rows[self.states["start"]]

    def views(self, symbols: Sequence[Any]) -> Any:
        if self.looks_ahead:
            return map(id, self._views(symbols))
        return [*self.keys(symbols), END_OF_PATTERN]

    def _views(self, symbols: Sequence[Any]) -> list[Any]:
        if not self.is_local:
            return list(accumulate(self.keys(symbols)[::-1], getitem, initial=self.last))[::-1]
        return [*map(self.before[0].__getitem__, self.keys(symbols)), self.last]

    def derive(self, pattern: Pattern, k: int | None) -> Sequence[str]:
        state, path = self.states["start"], []
        try:
            for view in self._views(pattern[0]):
                path.append(self.edges[self.edge_of[id(view[state])]])
                state = view[state][1]
        except LookupError:
            raise self.failure(pattern[0]) from None
        return postfix((edge.terminal, edge.steps) for edge in path)

    @cached_property
    def lockstep(self) -> Lockstep:
        return Lockstep(self)

    def score_columns(self, table: Table, unsure: Array) -> Array:
        return self.lockstep.score(table, unsure) if self.has_columns else super().score_columns(table, unsure)
