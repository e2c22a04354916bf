# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Viterbi's algorithm on a chart of many patterns, and a quick way from its maxima to the parts of each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..core.decision import tie_margin
from ..core.steps import repeat_of
from ..core.values import LOG_ZERO
from ..engines.chart.inside import Spans
from ..engines.chart.rules import START_SYMBOL
from ..engines.chart.weights import ChartWeights
from ..numerics.arrays import Floats, Integers, np

_Way = tuple[int, int, int, int, int]  # a production's terminal before, two children and terminal after, and its split
_MOST_NODES = 10  # for each token and symbol; more mean a cycle that weighs 1


class BestWeights:
    """One class's weights. The symbols that a shape's bodies lead to are in groups that have the same bodies."""

    def __init__(self, weights: ChartWeights, labels: Mapping[str, int]) -> None:
        form = weights.form
        self.weights = weights
        self.groups: list[list[tuple[Integers | slice, Integers | slice, Floats]]] = []
        for matrix in weights.matrices:
            heads: dict[tuple[int, ...], list[int]] = {}
            for head in matrix.rows.tolist():
                heads.setdefault(tuple(np.flatnonzero(matrix.dense[head] > LOG_ZERO).tolist()), []).append(head)
            self.groups.append(
                [
                    (_run(list(bodies)), _run(own), matrix.dense[np.ix_(own, bodies)].T[:, :, None])
                    for bodies, own in heads.items()
                ]
            )
        rules = [key[0] if len(key) == 1 and key[0] not in form.terminals else "" for key in form.symbols]
        self.symbol_labels = [labels.get(rule) for rule in rules]
        self.terminal_labels = [labels.get(name) for name in form.terminals]
        self.productions: list[list[tuple[int, int, int, int, float]]] = [[] for _ in form.symbols]
        self.is_loop = [False] * len(form.symbols)
        for name, (head, *body), log in zip(form.names, form.table.T.tolist(), weights.logs.tolist()):
            repeat = repeat_of(name)
            self.is_loop[head] = repeat is not None and repeat.is_loop
            if log > LOG_ZERO:
                self.productions[head].append((*body, log))


def _run(numbers: list[int]) -> Integers | slice:
    """A slice spares a copy."""
    return slice(numbers[0], numbers[-1] + 1) if numbers[-1] - numbers[0] < len(numbers) else np.array(numbers)


class BestSpans(Spans):
    def __init__(self, best: BestWeights, tokens: Floats, widest: int) -> None:
        self.best = best
        self.tokens = tokens
        super().__init__(best.weights, tokens, widest)

    def fill(self, width: int, row: Floats) -> None:
        for i, groups in enumerate(self.best.groups):
            found = self.bodies(i, width, row.shape[1]) if groups else None
            if found is not None:
                for bodies, heads, logs in groups:
                    terms = found[bodies, None] + logs
                    row[heads] = np.maximum(row[heads], np.maximum.reduce(terms) if len(terms) > 1 else terms[0])

    def times(self, target: Floats, factor: Floats) -> None:
        target += factor

    def dot(self, left: Floats, right: Floats, out: Floats) -> None:
        np.maximum.reduce(left + right, out=out)

    def places(self, lane: int, length: int) -> list[tuple[int, int, int]] | None:
        """As `Trace` finds them, with the numbers of their labels. None for the ties that only it can break."""
        best = self.best
        chart = self.chart[:, :, lane :: self.lanes]
        by_end = self.by_end[:, :, lane :: self.lanes]
        weight = chart.item
        tokens: list[list[float]] = [[0.0] * (length + 1), *self.tokens[1:, :length, lane].tolist()]
        margin = tie_margin(weight(length, START_SYMBOL, 0))

        def ways(symbol: int, start: int, end: int) -> Iterator[_Way]:
            width = end - start
            floor = weight(width, symbol, start) - margin
            for before, first, second, after, log in best.productions[symbol]:
                if before or after:
                    inner = width - (before > 0) - (after > 0)
                    if inner >= 0 and (total := log + tokens[before][start] + tokens[after][end - 1]) > LOG_ZERO:
                        if total + weight(inner, first, start + (before > 0)) >= floor:
                            yield before, first, 0, after, end - (after > 0)
                elif not second:
                    if log + weight(width, first, start) >= floor:
                        yield 0, first, 0, 0, end
                else:
                    for split in range(min(width + 1, 2)):
                        if log + weight(split, first, start) + weight(width - split, second, start + split) >= floor:
                            yield 0, first, second, 0, start + split
                    if width > 1:
                        logs = chart[2 : width + 1, first, start] + by_end[width - 2 :: -1, second, end]
                        for split in np.flatnonzero(logs >= floor - log).tolist():
                            yield 0, first, second, 0, start + 2 + split

        found = []
        todo = [(START_SYMBOL, 0, length)]  # a terminal stands as its negative
        for _ in range(_MOST_NODES * (length + 1) * len(best.productions)):
            symbol, start, end = todo.pop()
            label = best.symbol_labels[symbol] if symbol > 0 else best.terminal_labels[-symbol]
            if label is not None:
                found.append((start, end, label))
            if symbol > 0:
                options = ways(symbol, start, end)
                way = next(options, None)
                if way is None or (best.is_loop[symbol] and next(options, None)):
                    return None
                before, first, second, after, middle = way
                if after and best.terminal_labels[after] is not None:
                    todo.append((-after, end - 1, end))
                if second and middle < end:
                    todo.append((second, middle, end))
                if first and start + (before > 0) < middle:
                    todo.append((first, start + (before > 0), middle))
                if before and best.terminal_labels[before] is not None:
                    todo.append((-before, start, start + 1))
            if not todo:
                return found
        return None
