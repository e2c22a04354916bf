# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`derivations best K`: each class's K best parses, and then their guards and densities."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...core.channel import EditRates
from ...core.decision import TIE
from ...core.derivations import Visit, evaluate_steps, factors_of, root_factors, total_logs
from ...core.values import LOG_ZERO, Pattern, Symbol, log_of, log_sum
from ...flags import HAS_ERRORS, HAS_PARTS
from ..base import Score
from .earley import Earley, EarleyParse
from .viterbi import best_derivations

_REMEMBERED_STRINGS = 1024
_REMEMBERED_STEPS = 500  # tokens times K, which bounds the memory that one string takes
_Steps = tuple[str, ...]


class _Parses(NamedTuple):
    ranked: list[list[tuple[float, _Steps]]]  # for each class, with the weights that ranked them
    is_complete: bool


class Ranking:
    def __init__(self, parser: Earley, best: int) -> None:
        self.parser = parser
        self.grammar = grammar = parser.grammar
        self.best = best
        # Unless tokens are scored, the parses depend on the symbols alone, and classes may have the same ones.
        self.reads_tokens = any(owner and owner not in grammar.rules for owner in grammar.sites_of)
        self.scores_rules = any(len(grammar.steps[name].factors) > 1 for name in grammar.productions)
        weights = [
            (k if self.reads_tokens else each.get("errors"), [logs[k] for logs in grammar.weights.values()])
            for k, each in enumerate(grammar.statistics)
        ]
        self.twins = [weights.index(each) for each in weights]
        self.remembered = lru_cache(_REMEMBERED_STRINGS)(self._of_symbols)

    def score(self, pattern: Pattern) -> Score:
        parses = self._parses(pattern)
        weighed, roots = self._weigh(pattern, parses)
        if self.grammar.is_least_squares:
            scores = [max(logs, default=LOG_ZERO) for logs in weighed]
        else:
            scores = [logs[0] if len(logs) == 1 else log_sum(logs) for logs in weighed]
        values = None
        if len(roots) == 1:  # then it is the winner's, whichever class wins
            values = [roots[0][name] for name in self.grammar.attributes]
        return scores, values, parses.is_complete

    def heaviest(self, pattern: Pattern, k: int) -> Sequence[str]:
        parses = self._parses(pattern)
        logs = self._weigh(pattern, parses)[0][k]
        return next(steps for log, (_, steps) in zip(logs, parses.ranked[k]) if log >= max(logs) - TIE)

    if HAS_PARTS:

        def weighed(self, pattern: Pattern, k: int) -> list[tuple[float, _Steps]]:
            """The parses that count in class k, each after its whole weight."""
            parses = self._parses(pattern)
            return [(log, steps) for log, (_, steps) in zip(self._weigh(pattern, parses)[0][k], parses.ranked[k])]

    def count(self, pattern: Pattern, k: int) -> int | None:
        """The parses that guards and densities leave a weight, or None if K has cut some off."""
        parses = self._parses(pattern)
        return sum(log > LOG_ZERO for log in self._weigh(pattern, parses)[0][k]) if parses.is_complete else None

    def _weigh(self, pattern: Pattern, parses: _Parses) -> tuple[list[list[float]], list[Visit]]:
        """The whole weight of each parse, and the roots. A parse that several classes have is evaluated once."""
        grammar = self.grammar
        roots = []
        totals = {}
        for steps in dict.fromkeys(steps for twin in set(self.twins) for _, steps in parses.ranked[twin]):
            visits = evaluate_steps(grammar, pattern, steps)
            roots.append(visits[-1])
            if self.scores_rules:
                totals[steps] = total_logs(grammar, factors_of(grammar, pattern, visits))
            else:  # the weight that ranked the parse need not be found again
                totals[steps] = total_logs(grammar, root_factors(grammar, pattern, visits[-1]))
        ranked = enumerate(parses.ranked)
        return [[totals[steps][k] + log * (not self.scores_rules) for log, steps in each] for k, each in ranked], roots

    def _parses(self, pattern: Pattern) -> _Parses:
        if self.reads_tokens or len(pattern.symbols) * self.best > _REMEMBERED_STEPS:
            return self._rank(pattern)
        return self.remembered(tuple(pattern.symbols))

    def _of_symbols(self, symbols: tuple[Symbol, ...]) -> _Parses:
        return self._rank(Pattern(symbols, dict.fromkeys(self.grammar.columns, [None] * len(symbols))))

    def _rank(self, pattern: Pattern) -> _Parses:
        if HAS_ERRORS and self.grammar.has_errors and self.grammar.channels.is_bounded and not self.reads_tokens:
            # Every edit lowers a weight, so a search with few edits is enough if what it finds beats one edit more.
            costs = list(map(_cheapest_edit, self.grammar.channels.each))
            for most in range(self.grammar.channels.most):
                parses = self._search(pattern, most)
                if not parses.is_complete and all(
                    len(each) == self.best and each[-1][0] > (most + 1) * cost + 1e-6
                    for each, cost in zip(parses.ranked, costs)
                ):
                    return parses
        return self._search(pattern, None)

    def _search(self, pattern: Pattern, most: int | None) -> _Parses:
        graph = EarleyParse(self.parser, pattern, edit_limit=most).graph
        order = graph.order()
        found = {k: best_derivations(graph, k, self.best + 1, order) for k in set(self.twins)}
        ranked = {k: [(each.log, tuple(each.steps())) for each in found[k][: self.best]] for k in found}
        return _Parses([ranked[k] for k in self.twins], all(len(each) <= self.best for each in found.values()))


def _cheapest_edit(channel: EditRates) -> float:
    """No single edit has a higher log weight."""
    rates = [rate for key, rate in channel.rates.items() if key.startswith("insert ") or " as " in key]
    rates += [max(channel.delete(name), channel.substitute(name, None)) for name in channel.matched]
    return log_of(max([channel.insert(None), *rates]))
