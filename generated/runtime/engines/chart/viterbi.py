# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Reads one pattern's chart of maxima: its heaviest derivation, or the token at which it goes wrong."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.decision import tie_margin
from ...core.steps import repeat_of, rotation_step
from ...core.values import LOG_ZERO
from ...numerics.arrays import Floats, np
from .inside import Spans
from .rules import START_SYMBOL
from .weights import ChartWeights

_Constituent = tuple[int, int, int]  # a symbol, its first token and one past its last


class Trace:
    def __init__(self, weights: ChartWeights, tokens: Floats, length: int) -> None:
        """`tokens` has one lane."""
        spans = Spans(weights, tokens, length)
        self.form = weights.form
        self.logs = weights.logs
        self.chart = spans.chart
        self.by_end = spans.by_end
        self.tokens = tokens[:, :, 0]
        self.terminals = list(self.form.terminals)
        self.length = length
        self.roots = self.chart[length, START_SYMBOL]
        self.parses = bool(self.roots.max() > LOG_ZERO)
        self.margin = tie_margin(self.roots.max())
        self.chains = weights.chains.dense > LOG_ZERO

    def steps(self) -> list[str]:
        """Among ties: the earlier rotation, the earlier alternative, then the shorter children from the left."""
        rotation = int(np.argmax(self.roots >= self.roots.max() - self.margin))
        steps = [rotation_step(rotation)] if rotation else []
        todo: list[tuple[str | _Constituent, set[_Constituent]]] = [
            ((START_SYMBOL, rotation, rotation + self.length), set())
        ]
        while todo:
            node, above = todo.pop()
            if isinstance(node, str):
                steps.append(node)
            else:
                above = {each for each in above if each[1:] == node[1:]} | {node}
                parts = next(way for way in self._ways(node) if self._can_end(way, node, above))
                todo += [(part, above) for part in parts]
        return steps[::-1]

    def _ways(self, node: _Constituent) -> Iterator[list[str | _Constituent]]:
        """The children and steps, in postfix order, of each heaviest way to make a node. The preferred come first."""
        form = self.form
        symbol, start, end = node
        width = end - start
        productions = np.flatnonzero(form.head == symbol)
        repeat = repeat_of(form.names[productions[-1]])
        if repeat and repeat.is_more and repeat.is_loop:
            yield from self._elements(int(productions[-1]), node)
        _, before, first, second, after = form.table[:, productions]
        # Productions by splits. One with terminals has no choice of split, and takes the first column.
        logs = (self.chart[: width + 1, first, start] + self.by_end[width::-1, second, end]).T
        inner = width - (before > 0) - (after > 0)
        framed = before + after > 0
        logs[framed] = LOG_ZERO
        if width:
            around = np.where(before, self.tokens[before, start], 0.0)
            around += np.where(after, self.tokens[after, end - 1], 0.0)
            np.copyto(logs[:, 0], around + self.chart[inner, first, start + (before > 0)], where=framed & (inner >= 0))
        ties = logs + self.logs[productions, None] >= self.chart[width, symbol, start] - self.margin
        for found in np.flatnonzero(ties):
            i, split = divmod(int(found), width + 1)
            _, opening, left, right, closing = form.table[:, productions[i]].tolist()
            middle = end - bool(closing) if framed[i] else start + split
            children = [(left, start + bool(opening), middle)] * bool(left) + [(right, middle, end)] * bool(right)
            parts = [self.terminals[opening], *children, self.terminals[closing], form.names[productions[i]]]
            yield [part for part in parts if part]

    def _elements(self, more: int, node: _Constituent) -> Iterator[list[str | _Constituent]]:
        """A repeat's elements, if several, the shorter first. Taken from either end, they weigh the same."""
        repeat, start, end = node
        element = int(self.form.second[more])
        parts: list[str | _Constituent] = []
        while element and start < end:
            logs = self.chart[1 : end - start, element, start] + self.by_end[end - start - 1 : 0 : -1, repeat, end]
            ties = np.flatnonzero(logs + self.logs[more] >= self.chart[end - start, repeat, start] - self.margin)
            stop = start + 1 + int(ties[0]) if len(ties) else end
            parts += [(element, start, stop), self.form.names[more]] if parts else [(repeat, start, stop)]
            start = stop
        if len(parts) > 1:
            yield parts

    def _can_end(self, way: list[str | _Constituent], node: _Constituent, above: set[_Constituent]) -> bool:
        """Whether a way leads out of the cycles over a node's span without meeting the nodes above it again."""

        def looping(parts: list[str | _Constituent]) -> set[_Constituent]:
            return {p for p in parts if not isinstance(p, str) and p[1:] == node[1:] and self.chains[p[0], node[0]]}

        needs: dict[_Constituent, list[set[_Constituent]]] = {}
        todo = looping(way) - above
        ended: set[_Constituent] = set()
        while todo:
            child = todo.pop()
            needs[child] = [looping(parts) for parts in self._ways(child)]
            todo |= set[_Constituent]().union(*needs[child]) - above - needs.keys()
        while new := {child for child, ways in needs.items() if any(each <= ended for each in ways)} - ended:
            ended |= new
        return looping(way) <= ended

    def obstacle(self) -> tuple[int, list[str], bool]:
        """The first token that no string of the grammar has after those before it, the terminals that could
        stand there, and whether the pattern could end there."""
        head, before, first, second, after = self.form.table
        begun = np.zeros((self.length + 1, len(head)), bool)  # the productions whose first child may start here
        for position in range(self.length + 1):
            spanned = self.by_end[position::-1, :, position] > LOG_ZERO
            passed = (begun[:position] & spanned[:position, first]).any(axis=0)  # their first child may end here
            wanted = np.zeros(len(self.form.symbols), bool)
            wanted[START_SYMBOL] = position == 0
            known = -1
            while known < wanted.sum():
                known = int(wanted.sum())
                begun[position] |= wanted[head] & (before == 0)
                passed |= begun[position] & spanned[position, first]
                wanted[first[begun[position]]] = wanted[second[passed]] = True
            expected = np.setdiff1d(np.concatenate([before[wanted[head]], after[passed]]), [0])
            if position == self.length or not (self.tokens[expected, position] > LOG_ZERO).any():
                break
            begun[position + 1] = wanted[head] & (self.tokens[before, position] > LOG_ZERO)
        return position, [self.terminals[i] for i in expected], bool(spanned[0, START_SYMBOL])
