# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""One class's best path through a trellis, and the number of its paths. Both are found from the right."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...batch.table import tabulate
from ...core.channel import INSERTED
from ...core.values import LOG_ZERO, Pattern
from ...flags import HAS_ERRORS
from ...numerics.arrays import np
from ...numerics.semirings import LOG
from ..automaton import Edge, postfix
from .ties import FINISHED, Option, Ties, unlinked
from .viterbi_marks import Routes

_LEXICON = 1000  # states; with more, trying only those that a symbol allows beats weighing every arc
_Combine = Callable[[list[Option], int, int], Any]


class Ways:
    """The edges that one class can take. `sources` has the states before each state, by the terminal between them."""

    def __init__(self, trellis: Any, k: int | None) -> None:
        self.ties = Ties(trellis.grammar)
        self.leaving: dict[str, list[tuple[Edge, float]]] = {}
        self.sources: dict[str, dict[str, list[str]]] = {}
        self.routes: Routes | None = None
        for edge in reversed(trellis.edges):
            if (log := 0.0 if k is None else trellis.logs(edge.steps)[k]) > LOG_ZERO:
                self.leaving.setdefault(edge.source, []).append((edge, log))
                self.sources.setdefault(edge.target, {}).setdefault(edge.terminal, []).append(edge.source)


class Paths:
    """For k = None, every edge and edit that the grammar allows weighs 1."""

    def __init__(self, trellis: Any, pattern: Pattern, k: int | None) -> None:
        self.trellis, self.grammar, self.pattern, self.k = trellis, trellis.grammar, pattern, k
        if k not in trellis.ways:
            trellis.ways[k] = Ways(trellis, k)
        ways: Ways = trellis.ways[k]
        self.ties, self.leaving, self.sources = ways.ties, ways.leaving, ways.sources
        self.levels, self.cost = 1, 0
        if HAS_ERRORS and self.grammar.has_errors:
            channels = self.grammar.channels
            limit = None if k is None else channels.each[k].limit
            self.cost = int(channels.is_bounded)
            self.levels = 1 + int(channels.most if limit is None else limit)
            self.deleted = {
                name: channels.logs("delete", name, None)[k]
                if k is not None
                else 0.0
                if "delete" in channels.allowed
                else LOG_ZERO
                for name in self.grammar.terminals
            }

    def _tokens(self, rotation: int) -> Iterator[list[dict[str, float]]]:
        """From the last token to the first: each terminal's log weight if it is kept; then substituted; inserted."""
        symbols, grammar = self.pattern[0], self.grammar
        order = (np.arange(len(symbols))[::-1] + rotation) % max(len(symbols), 1)
        if self.k is None:
            for position in order.tolist():
                found = [dict.fromkeys(grammar.matching.get(symbols[position], grammar.others), 0.0)]
                if HAS_ERRORS and self.grammar.has_errors:
                    found.append(
                        dict.fromkeys(
                            grammar.terminals.keys() - found[0] if "substitute" in grammar.channels.allowed else (), 0.0
                        )
                    )
                    found.append({INSERTED: 0.0} if "insert" in grammar.channels.allowed else {})
                yield found
            return
        sweep = self.trellis.sweep(LOG, tabulate(grammar, [self.pattern]))
        names = [self.trellis.terminals[self.k][1:]]
        if HAS_ERRORS and self.grammar.has_errors:
            names += [names[0], [INSERTED]]
        for start in range(0, len(order), 256):
            with np.errstate(all="ignore"):
                weights = [
                    each[self.k, -len(row) :].T.tolist()
                    for each, row in zip(sweep.emitted(order[start : start + 256])[1], names)
                ]
            for logs in zip(*weights):
                yield [dict(zip(row, each)) for row, each in zip(names, logs)]

    def _run(self, rotation: int, combine: _Combine, last: Any) -> Any:
        """Combines the options of each state at each place. `after[e][state]` is for e edits still allowed."""
        size, tokens = len(self.pattern[0]), self._tokens(rotation)
        after: list[dict[str, Any]] = []
        for place in range(size, -1, -1):
            here: list[dict[str, Any]] = []
            logs = next(tokens) if place < size else [{"$": 0.0}, {}, {}]
            for level in range(self.levels):
                following, options = after[level] if after else {"$": last}, dict[str, list[Option]]()
                for state in self._states(following, logs[0]):
                    options[state] = [
                        (log + logs[0][edge.terminal], edge.terminal, edge.steps, following[edge.target])
                        for edge, log in self.leaving[state]
                        if edge.target in following and logs[0].get(edge.terminal, LOG_ZERO) > LOG_ZERO
                    ]
                    if HAS_ERRORS and self.grammar.has_errors and after and level >= self.cost:
                        options[state] += self._edits(state, logs, after[level - self.cost])
                here.append({state: combine(found, place, place + 1) for state, found in options.items() if found})
                if HAS_ERRORS and self.grammar.has_errors and level >= self.cost:
                    self._delete(options, here, level, lambda found: combine(found, place, place + 1))  # noqa: B023
            after = here
        return after[-1].get("start")

    def _states(self, following: dict[str, Any], logs: dict[str, float]) -> Iterable[str]:
        """Those from which a token can lead to one that follows. In a large lexicon they are few."""
        if HAS_ERRORS and self.grammar.has_errors:
            return self.leaving
        entries = (each for target in following for each in self.sources.get(target, {}).items())
        return {state for terminal, states in entries if logs.get(terminal, LOG_ZERO) > LOG_ZERO for state in states}

    if HAS_ERRORS:

        def _edits(self, state: str, logs: list[dict[str, float]], following: dict[str, Any]) -> list[Option]:
            found: list[Option] = [
                (log + logs[1][edge.terminal], f"substitute {edge.terminal}", edge.steps, following[edge.target])
                for edge, log in self.leaving[state]
                if edge.target in following and logs[1].get(edge.terminal, LOG_ZERO) > LOG_ZERO
            ]
            if state in following and logs[2].get(INSERTED, LOG_ZERO) > LOG_ZERO:
                found.append((logs[2][INSERTED], INSERTED, ".", following[state]))
            return found

        def _delete(
            self, options: dict[str, list[Option]], here: list[dict[str, Any]], level: int, combine: Any
        ) -> None:
            """Without a limit, deletions stay on one level: repeat until nothing grows, or growth must be endless."""
            following = here[level - self.cost]
            for turn in range(1 if self.cost else 2 * len(self.leaving) + 2):
                grew = False
                for state, edges in self.leaving.items():
                    found = [
                        (
                            log + self.deleted[edge.terminal],
                            f"delete {edge.terminal}",
                            edge.steps,
                            following[edge.target],
                        )
                        for edge, log in edges
                        if edge.target in following and self.deleted[edge.terminal] > LOG_ZERO
                    ]
                    if found:
                        old, new = here[level].get(state), combine(options[state] + found)
                        if old is None or new[0] > old[0] + (isinstance(old[0], float) and 1e-9):
                            is_endless = turn > len(self.leaving) and isinstance(new[0], int)
                            here[level][state], grew = (math.inf,) if is_endless else new, True
                if not grew:
                    break

    def count(self, rotation: int) -> float:
        def add(options: list[Option], *_: int) -> tuple[float]:
            counts = [following[0] for _, _, _, following in options]
            return (math.inf if math.inf in counts else sum(counts),)

        found: tuple[float] = self._run(rotation, add, (1,)) or (0,)
        return found[0]

    def best(self, rotation: int) -> list[str]:
        return postfix(self._routed(rotation) or unlinked(self._run(rotation, self.ties.choose, FINISHED)))

    def _routed(self, rotation: int) -> Any:
        is_sparse, ways = len(self.leaving) > _LEXICON and not self.grammar.others, self.trellis.ways[self.k]
        if HAS_ERRORS and self.grammar.has_errors:
            is_sparse = False
        if self.k is None or is_sparse:
            return None
        if ways.routes is None:
            ways.routes = Routes(self.trellis.of_classes([self.k]), self.leaving, self.levels, self.cost)
        if not ways.routes.suits(len(self.pattern[0])):
            return None
        return ways.routes.best(tabulate(self.grammar, [self.pattern]), rotation, self.ties)
