# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The parsers of the deterministic engines, a token at a time and with states that never change."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from ..core.steps import mark_of
from ..core.values import LOG_ZERO
from ..engines.automaton import Automaton, Edge
from .prefix_automaton import Follower, PrefixAutomaton

_Stacked = TypeVar("_Stacked")
_Parsed = TypeVar("_Parsed")
Linked: TypeAlias = "tuple[_Stacked, Linked[_Stacked]] | None"  # a stack that shares what is below its top


class Shift(NamedTuple):
    """A way to read the next token, or `$`: what happens before it, and the parser's state after it."""

    terminal: str
    marks: tuple[str, ...]  # the alternatives that end, the marks around each child that inherits, and checks
    state: object
    edge: Edge | None = None


class ShiftParser(Generic[_Parsed]):
    """Its shifts list only the alternatives that are `watched`."""

    first: _Parsed

    def shifts(self, state: _Parsed, terminals: Collection[str]) -> Iterator[Shift]:
        raise NotImplementedError

    def logs(self, shifts: Sequence[Shift], follower: Follower, state: object, k: int) -> list[float]:
        """The weight in a class of the whole patterns that go on with each shift, by the local factors alone."""
        ahead = follower.ahead(state)
        return [ahead.get(shift.terminal, LOG_ZERO) for shift in shifts]


AnyShiftParser = ShiftParser[Any]  # whose states its callers only pass back to it


class _AutomatonState(NamedTuple):
    name: str
    deferred: Linked[str]  # alternatives, with "" for each `[`
    marks: Sequence[str]  # of the last edge, after its token


class AutomatonShifts(ShiftParser[_AutomatonState]):
    """Where only later tokens settle a choice, one terminal has several shifts."""

    first = _AutomatonState("start", None, ())

    def __init__(self, automaton: Automaton, watched: Collection[str]) -> None:
        self.automaton = automaton
        self.watched = watched
        self.edge_logs = {id(edge): automaton.logs(edge.steps) for edge in automaton.edges}

    def shifts(self, state: _AutomatonState, terminals: Collection[str]) -> Iterator[Shift]:
        for edge in self.automaton.leaving.get(state.name, ()):
            if edge.terminal in terminals:
                cut = len(edge.steps) if edge.terminal == "$" else edge.steps.index(".")
                reductions, deferred = self._reduced([*state.marks, *edge.steps[:cut]], state.deferred)
                after = _AutomatonState(edge.target, deferred, edge.steps[cut + 1 :])
                yield Shift(edge.terminal, reductions, after, edge)

    def _reduced(self, marks: list[str], deferred: Linked[str]) -> tuple[tuple[str, ...], Linked[str]]:
        reductions = []
        for text in marks:
            kind, alternative, _ = mark_of(text)
            if kind in ("give", "keep", "check") or (kind == "reduce" and alternative in self.watched):
                reductions.append(text)
            elif kind == "open" or (kind == "defer" and alternative in self.watched):
                deferred = alternative, deferred
            while kind == "close" and deferred:
                alternative, deferred = deferred
                if not alternative:
                    break
                reductions.append(alternative)
        return tuple(reductions), deferred

    def logs(self, shifts: Sequence[Shift], follower: Follower, state: object, k: int) -> list[float]:
        """The grammar is unambiguous, so a state's weight is that of the one path that leads to it."""
        assert isinstance(follower, PrefixAutomaton)
        assert isinstance(state, dict)
        logs = []
        for edge in (shift.edge for shift in shifts if shift.edge):
            before = state.get(follower.nodes.get(edge.source), LOG_ZERO)
            after = follower.rest.get(follower.nodes.get(edge.target, -1), LOG_ZERO)
            logs.append(before + self.edge_logs[id(edge)][k] + after)
        return logs
