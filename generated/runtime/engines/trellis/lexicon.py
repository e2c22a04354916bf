# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The engine for a lexicon: a large trellis that is nearly all chains of states, one for each word.

The states where paths part are hubs. The chains that leave a hub form a trie, which the tokens walk down.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import cast

from ...batch.table import Table
from ...core.decision import TIE
from ...core.derivations import root_factors, total_logs
from ...core.values import LOG_ZERO, Pattern, log_sum
from ...numerics.arrays import Booleans, Floats
from ..base import Engine, Score
from ..edit_graph import END_NODE, START_NODE
from .engine import Trellis
from .ties import PathSteps, Way
from .viterbi import Viterbi

_Word = tuple[int, int, float]  # a chain's first arc, by its rank at the hub; the hub at its end; and its log weight
_Reading = tuple[int, int, int, float]  # the same arc, the place and the hub after the chain, and its log with tokens
_Firsts = dict[tuple[int, int], list[int]]  # the ranks of some arcs, by place and hub


class _Trie:
    def __init__(self) -> None:
        self.after: dict[str, _Trie] = {}
        self.words: list[_Word] = []

    def readings(self, tokens: Sequence[dict[str, float]], start: int) -> list[_Reading]:
        found = []
        todo = [(self, start, 0.0)]
        while todo:
            trie, place, log = todo.pop()
            for rank, hub, own in trie.words:
                found.append((rank, place, hub, log + own))
            for step, emitted in tokens[place].items() if trie.after else ():
                if step in trie.after:
                    todo.append((trie.after[step], place + 1, log + emitted))
        return found


class _LexiconViterbi(Viterbi):
    @cached_property
    def tries(self) -> dict[int, _Trie]:
        hubs = [START_NODE, END_NODE, *(node for node, arcs in self.reading.items() if len(arcs) > 1)]
        tries = {hub: _Trie() for hub in hubs}
        size = self.graph.size
        for hub, root in tries.items():
            for rank, arc in enumerate(self.reading.get(hub, ())):
                chain = [arc]
                # A class whose weights allow no way out may loop for ever.
                while chain[-1].target not in tries and chain[-1].target in self.reading and len(chain) < size:
                    chain += self.reading[chain[-1].target]
                trie = root
                for each in chain:
                    trie = trie.after.get(each.step) or trie.after.setdefault(each.step, _Trie())
                if chain[-1].target in tries:
                    trie.words.append((rank, chain[-1].target, sum(each.log for each in chain)))
        return tries

    def _lattice(self, pattern: Pattern) -> list[dict[int, list[_Reading]]]:
        """At each place, the chains that can be read from each hub that the tokens before it lead to."""
        tokens = list(self._tokens(pattern, 0))[::-1]
        lattice: list[dict[int, list[_Reading]]] = [{} for _ in range(len(tokens) + 1)]
        lattice[0][START_NODE] = []
        for place, hubs in enumerate(lattice):
            for hub in hubs:
                hubs[hub] = self.tries[hub].readings(tokens, place)
                for _, end, after, _ in hubs[hub]:
                    lattice[end][after] = []
        return lattice[:-1]

    def backward(self, pattern: Pattern, plus: Callable[[list[float]], float]) -> tuple[float, _Firsts]:
        """The sum of all paths; and for the heaviest, if that is the sum, the arcs that begin one at each hub."""
        lattice = self._lattice(pattern)
        rests = {(len(lattice), END_NODE): 0.0}
        firsts: _Firsts = {}
        for place in reversed(range(len(lattice))):
            for hub, readings in lattice[place].items():
                logs = [log + rests.get((end, after), LOG_ZERO) for _, end, after, log in readings]
                if logs and (total := plus(logs)) > LOG_ZERO:
                    rests[place, hub] = total
                    firsts[place, hub] = [each[0] for each, log in zip(readings, logs) if log >= total - TIE]
        return rests.get((0, START_NODE), LOG_ZERO), firsts

    def best(self, pattern: Pattern, rotation: int) -> PathSteps:
        top, firsts = self.backward(pattern, max)

        def onward(place: int, node: int) -> list[Way]:
            ranks = sorted(firsts.get((place, node), ())) if node in self.tries else [0]
            arcs = [self.reading[node][rank] for rank in ranks]
            return [(arc.step, arc.marks, (place + 1, arc.target)) for arc in arcs]

        return self.ties.first(START_NODE, onward) if top > LOG_ZERO else []


class LexiconTrellis(Trellis):
    """For a grammar without `errors` or `cyclic`. The tries are quicker than a sweep of all cells, also in a batch."""

    fewest_for_columns = math.inf

    def _viterbi(self, k: int | None) -> Viterbi:
        return _LexiconViterbi(self.grammar, self.edges, k)

    def score(self, pattern: Pattern) -> Score:
        grammar = self.grammar
        plus = max if grammar.is_least_squares else log_sum
        classes = [cast(_LexiconViterbi, self.viterbi(k)) for k in range(len(grammar.statistics))]
        scores = [each.backward(pattern, plus)[0] for each in classes]
        return total_logs(grammar, root_factors(grammar, pattern, {}), scores), None, True

    def score_columns(self, table: Table, unsure: Booleans) -> Floats:
        return Engine.score_columns(self, table, unsure)
