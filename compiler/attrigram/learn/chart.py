"""The inside-outside algorithm over the chart's binarised rules, for patterns of one length in lockstep.

It runs on scaled probabilities, and leaves to the forest the patterns that underflow may have cost anything.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from attrigram.learn.corpus import Corpus, Evidence, Passes, Source, Weights, log, matches, sites_by_owner
from attrigram.learn.points import Array, Patterns
from attrigram.model.grammar import ROOT, Grammar
from attrigram_templates.runtime.engines.chart.rules import START_SYMBOL, Binarised

_BLOCK_CELLS = 1_000_000
_TRUSTED = 1e-100
"""Of the start symbol's weight, beside the largest one of any symbol."""


def binarised(grammar: Grammar) -> Binarised:
    return Binarised(
        [(a.name, a.rule, [item.symbol for item in a.items]) for a in grammar.alternatives], grammar.terminals
    )


class ChartCorpus(Corpus):
    def __init__(
        self, grammar: Grammar, patterns: Patterns, form: Binarised, forest: Callable[[Array], Corpus]
    ) -> None:
        self.patterns, self.form, self.forest, self.is_cyclic = patterns, form, forest, False
        self.slots, self.symbols = form.names, patterns.tokens.columns["symbol"]
        self.matches = matches(grammar, list(form.terminals), self.symbols.keys)
        sites = sites_by_owner(grammar)
        scored = [name for name in grammar.terminals if name in sites]
        self.scored = [form.terminals[name] for name in scored]
        self.sources = [Source.of(grammar, sites.get(ROOT, []), patterns.givens)]
        self.sources += [Source.of(grammar, sites[name], patterns.tokens) for name in scored]
        self.blocks = list(self._blocks())
        lengths = patterns.lengths.astype(float)
        self.cost = int(
            (lengths**3 * (3 + form.pairs / 4) + lengths**2 * (300 + 15 * form.bodies + 30 * len(form.symbols))).sum()
        )
        self.cost += 200_000 * sum(tokens.shape[1] + 1 for _, tokens in self.blocks)

    def __getstate__(self) -> dict[str, Any]:
        """The forest stays with the parser, which `run` does not need."""
        return vars(self) | {"forest": None}

    def _blocks(self) -> Iterator[tuple[Array, Array]]:
        """Patterns, and their tokens."""
        for length in np.unique(self.patterns.lengths).tolist():
            rows = np.flatnonzero(self.patterns.lengths == length)
            width = max(_BLOCK_CELLS // self.form.cells(length, length), 1)
            for some in np.split(rows, range(width, len(rows), width)):
                yield some, self.patterns.offsets[some, None] + np.arange(length)

    def scores(self, numbers: Weights) -> Array:
        scores = super().scores(numbers)
        if len(rows := np.flatnonzero(np.isnan(scores))):
            scores[rows] = self.forest(rows).scores(numbers)
        return scores

    def expect(
        self, numbers: Weights, weights: Array, one_rotation: bool = False, done: Passes | None = None
    ) -> tuple[Array, Evidence]:
        scores, evidence = super().expect(numbers, weights, done=done)
        if len(rows := np.flatnonzero(np.isnan(scores))):
            scores[rows], more = self.forest(rows).expect(numbers, weights[rows])
            evidence.add(more)
        return scores, evidence

    def passes(self, slot_logs: Array, node_logs: list[Array], weights: Array | None, one_rotation: bool) -> Passes:
        """The score is NaN where it cannot be trusted, and that pattern is not counted."""
        emissions = log(self.matches).T[self.symbols.codes]
        for terminal, logs in zip(self.scored, node_logs[1:]):
            emissions[:, terminal] += logs
        peaks = emissions.max(axis=1, initial=-1e300)
        emissions = np.exp(emissions - peaks[:, None])
        rules, scores = _Rules(self.form, np.exp(slot_logs)), np.empty(len(self.patterns.lengths))
        read, used = np.zeros_like(emissions), np.zeros(len(scores))
        for rows, tokens in self.blocks:
            with np.errstate(all="ignore"):
                chart = _Chart(rules, emissions[tokens])
                scores[rows] = chart.scores + peaks[tokens].sum(axis=1) + node_logs[0][rows]
                if weights is not None:
                    used[rows] = np.where(scores[rows] > -np.inf, weights[rows], 0.0)
                    read[tokens] = chart.outside(used[rows])
        return Passes(scores) if weights is None else Passes(scores, rules.counts(), [used, *read.T[self.scored]])


class _Rules:
    """One class's weights as matrices, and the derivative of the likelihood by each."""

    def __init__(self, form: Binarised, weights: Array) -> None:
        self.form, self.weights, size = form, weights, len(form.symbols)
        head, _, first, second, _ = form.table[:, form.bare]
        self.empty = nothing = np.eye(size)[0]
        for _ in range(5000):
            before = self.empty
            self.empty = nothing + np.bincount(head, weights[form.bare] * before[first] * before[second], size)
            if (self.empty <= before * (1 + 1e-13)).all():
                break
        step = np.zeros((size, size))
        for child, sibling in (first, second), (second, first):
            np.add.at(step, (child, head), weights[form.bare] * self.empty[sibling] * (child > 0))
        self.chains = np.eye(size)
        """From a symbol to those that derive it over the same span. Squaring sums the series without subtracting."""
        for _ in range(40):
            if step.max() > 1e-30:
                self.chains, step = self.chains + self.chains @ step, step @ step
        self.matrices = []
        for shape in form.shapes:
            self.matrices.append(np.zeros((shape.bodies.shape[1], size)))
            np.add.at(self.matrices[-1], (shape.body_of, form.head[shape.productions]), weights[shape.productions])
        self.by_matrix = [np.zeros_like(matrix) for matrix in self.matrices]
        self.by_step, self.by_empty = np.zeros((size, size)), np.zeros(size)

    def counts(self) -> Array:
        form, empty, slopes = self.form, self.empty, np.zeros(len(self.weights))
        for shape, matrix in zip(form.shapes, self.by_matrix):
            slopes[shape.productions] += matrix[shape.body_of, form.head[shape.productions]]
        head, _, first, second, _ = form.table[:, form.bare]
        by_empty = self.by_empty.copy()
        for child, sibling in (first, second), (second, first):
            slopes[form.bare] += self.by_step[child, head] * empty[sibling]
            np.add.at(by_empty, sibling, self.by_step[child, head] * self.weights[form.bare])
        slopes[form.bare] += (self.chains @ by_empty)[head] * empty[first] * empty[second]
        return slopes * self.weights


class _Chart:
    """`inside` is patterns by first tokens by widths by symbols. A pattern scales its tokens by one factor."""

    def __init__(self, rules: _Rules, emissions: Array) -> None:
        self.rules, self.emissions = rules, emissions
        lanes, self.size = emissions.shape[:2]
        self.inside = np.zeros((lanes, self.size + 1, self.size + 1, len(rules.empty)))
        self.inside[:, :, 0] = rules.empty
        scales = np.zeros(lanes)
        for width in range(1, self.size + 1):
            direct = sum(
                (self._bodies(shape, width)[0] @ matrix for shape, matrix, _ in self._shapes(width)), 0 * rules.empty
            )
            self.inside[:, : self.size - width + 1, width] = direct @ rules.chains
            peaks = self.inside[:, :, width].max(axis=(1, 2))
            if (abs(drifts := np.log(np.where(peaks > 0, peaks, 1.0))) > 30).any():
                factors, scales = np.exp(-drifts / width), scales + drifts / width
                self.emissions = self.emissions * factors[:, None, None]
                self.inside[:, :, : width + 1] *= (factors[:, None] ** np.arange(width + 1))[:, None, :, None]
        self.top = self.inside[:, 0, self.size, START_SYMBOL]
        self.is_trusted = self.top >= _TRUSTED * np.maximum(self.inside.max(axis=(1, 2, 3)), 1.0)
        self.is_trusted &= np.isfinite(self.top)
        self.scores = np.where(self.is_trusted, np.log(self.top) + scales * self.size, np.nan)

    def _shapes(self, width: int) -> Iterator[tuple[Any, Array, Array]]:
        for each in zip(self.rules.form.shapes, self.rules.matrices, self.rules.by_matrix):
            least = 2 if each[0].children == 2 else each[0].before + each[0].after
            if width == least or (width > least and each[0].children):
                yield each

    def _halves(self, table: Array, width: int) -> tuple[Array, Array]:
        """For each span and each split, the entries of its left and its right part."""
        lanes, places, widths, symbols = table.strides
        shape = (len(table), self.size - width + 1, width - 1, table.shape[3])
        right = np.lib.stride_tricks.as_strided(
            table[:, 1:, width - 1 :], shape, (lanes, places, places - widths, symbols)
        )
        return table[:, : shape[1], 1:width], right

    def _bodies(self, shape: Any, width: int) -> tuple[Array, Array]:
        """The weight of each body over each span, and for one with terminals that of these alone."""
        (before, first, second, after), spans = shape.bodies, self.size - width + 1
        if shape.children == 2:
            left, right = self._halves(self.inside, width)
            if _is_sparse(shape, left):
                return np.einsum("abkp,abkp->abp", left[..., first], right[..., second]), None
            return (left.swapaxes(2, 3) @ np.ascontiguousarray(right))[:, :, first, second], None
        ends = self.emissions[:, :spans, before] if shape.before else 1.0
        ends = ends * self.emissions[:, width - 1 :, after] if shape.after else ends
        return ends * self.inside[
            :, shape.before : shape.before + spans, width - shape.before - shape.after, first
        ], ends

    def outside(self, weights: Array) -> Array:
        """Adds to the rules' derivatives, and gives the expected uses of each terminal at each token."""
        rules, symbols, terminals = self.rules, np.eye(len(self.rules.empty)), np.eye(self.emissions.shape[2])
        self.inside[~self.is_trusted], self.emissions[~self.is_trusted] = 0.0, 0.0
        outside, read = np.zeros_like(self.inside), np.zeros_like(self.emissions)
        outside[:, 0, self.size, START_SYMBOL] = np.where(self.is_trusted, weights / self.top, 0.0)
        for width in range(self.size, 0, -1):
            spans = self.size - width + 1
            above = outside[:, :spans, width] @ rules.chains.T
            rules.by_step += np.tensordot(self.inside[:, :spans, width], above, ([0, 1], [0, 1]))
            for shape, matrix, by_matrix in self._shapes(width):
                (bodies, ends), slopes = self._bodies(shape, width), above @ matrix.T
                before, first, second, after = shape.bodies
                by_matrix += np.tensordot(bodies, above, ([0, 1], [0, 1]))
                if shape.children < 2:
                    inner = width - shape.before - shape.after
                    outside[:, shape.before : shape.before + spans, inner] += (slopes * ends) @ symbols[first]
                    read[:, :spans] += (slopes * bodies) @ terminals[before]
                    read[:, width - 1 :] += (slopes * bodies) @ terminals[after]
                    continue
                (left, right), (to_left, to_right) = self._halves(self.inside, width), self._halves(outside, width)
                if _is_sparse(shape, left):
                    to_left += np.tensordot(right[..., second] * slopes[:, :, None], symbols[first], 1)
                    to_right += np.tensordot(left[..., first] * slopes[:, :, None], symbols[second], 1)
                else:
                    pairs = np.zeros((*slopes.shape[:2], *symbols.shape))
                    pairs[:, :, first, second] = slopes
                    to_left += np.ascontiguousarray(right) @ pairs.swapaxes(2, 3)
                    to_right += left @ pairs
        rules.by_empty += outside[:, :, 0].sum(axis=(0, 1))
        return read


def _is_sparse(shape: Any, halves: Array) -> bool:
    return bool(shape.bodies.shape[1] * 16 < halves.shape[3] ** 2)
