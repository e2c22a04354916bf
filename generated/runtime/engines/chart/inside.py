# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The inside pass: each symbol's weight over each span, for many patterns at once."""

from __future__ import annotations

import math

from ...core.values import LOG_ZERO, Array
from ...numerics.arrays import np
from .rules import START_SYMBOL, Shape
from .weights import CHART_CHUNK, ChartWeights


class Spans:
    """`chart[width, symbol, cell]` in any semiring. Patterns are lanes: a cell is `position * lanes + lane`."""

    def __init__(self, weights: ChartWeights, tokens: Array, widest: int) -> None:
        """`tokens` is terminals by positions by lanes, in the semiring; zeros follow a pattern that is shorter."""
        self.weights, self.form = weights, weights.form
        self.positions, self.lanes = tokens.shape[1:]
        tokens = tokens.reshape(len(tokens), -1)
        # For each shape, the weights of its bodies' terminals, by the side on which they stand.
        self.sides = [
            {side: tokens[shape.bodies[side]] for side in [0] * shape.before + [-1] * shape.after}
            for shape in self.form.shapes
        ]
        self.chart = self.start(widest + 1, len(self.form.symbols), (self.positions + 1) * self.lanes)
        width_step, symbol_step, cell_step = self.chart.strides
        steps = (width_step - self.lanes * cell_step, symbol_step, cell_step)
        self.by_end = np.lib.stride_tricks.as_strided(self.chart, strides=steps, writeable=False)
        for width in range(1, widest + 1):
            self.fill(width, self.chart[width, :, : (self.positions - width + 1) * self.lanes])

    def start(self, *shape: int) -> Array:
        chart = np.full(shape, self.weights.ring.zero, self.weights.ring.dtype)
        chart[0] = self.weights.empty[:, None]
        return chart

    def fill(self, width: int, row: Array) -> None:
        for i, matrix in enumerate(self.weights.matrices):
            if (bodies := self.bodies(i, width, row.shape[1])) is not None:
                matrix.add_product(bodies, row)

    def bodies(self, i: int, width: int, size: int) -> Array | None:
        """The weights of the bodies of shape i over the spans of one width, or None if they cannot be that wide."""
        shape, lanes = self.form.shapes[i], self.lanes
        if shape.children == 2:
            left, right = self.chart[1:width, :, :size], self.by_end[width - 1 : 0 : -1, :, width * lanes :]
            return self.splits(shape, left, right) if width > 1 else None
        inner = width - shape.before - shape.after
        if inner < 0 or (inner and not shape.children):
            return None
        found = self.chart[inner, :, shape.before * lanes :][shape.bodies[1], :size]
        for side, tokens in self.sides[i].items():
            self.times(found, tokens[:, -size:] if side else tokens[:, :size])
        return found

    def splits(self, shape: Shape, left: Array, right: Array) -> Array:
        """Each pair's sum over the splits. `left` and `right` are splits by symbols by cells."""
        _, first, second, _ = shape.bodies
        found = np.empty((len(first), left.shape[2]), left.dtype)
        step = CHART_CHUNK // left[:, 0].size
        if step < 64 or len(first) < 3:  # a call for each pair then costs less than copying the symbols' rows
            for i, (a, b) in enumerate(zip(first.tolist(), second.tolist())):
                self.dot(left[:, a], right[:, b], found[i])
        else:
            for i in range(0, len(first), step):
                self.dot(left[:, first[i : i + step]], right[:, second[i : i + step]], found[i : i + step])
        return found

    def times(self, target: Array, factor: Array) -> None:
        self.weights.ring.times(target, factor, out=target)

    def dot(self, left: Array, right: Array, out: Array) -> None:
        out[:] = self.weights.ring.total(self.weights.ring.times(left, right))

    def roots(self, lengths: Array) -> Array:
        """The start symbol's weight over as many tokens as each lane's pattern has, lanes by positions."""
        return self.chart[:, START_SYMBOL].reshape(len(self.chart), -1, self.lanes)[lengths, :, np.arange(self.lanes)]


class PlainWeights:
    """Log weights as plain numbers, for `_ScaledSpans`."""

    def __init__(self, weights: ChartWeights) -> None:
        logs = np.concatenate([weights.empty, *(matrix.values for matrix in weights.matrices)])
        self.logs, self.least = weights, float(logs[logs > LOG_ZERO].min())
        self.fits = self.least > -690 and logs.max() < 50
        self.empty, self.matrices = np.exp(weights.empty), [np.exp(matrix.dense[1:]) for matrix in weights.matrices]
        # Where many pairs of symbols occur, a matrix product for each span finds all of them fastest.
        self.all_pairs = weights.form.pairs > max(8, len(weights.form.symbols) ** 2 // 16)


class _ScaledSpans(Spans):
    """Sums in plain numbers. Each token of a lane is multiplied by `exp(gain)`, which keeps wide spans near 1.

    A product may still underflow, unless `is_safe`. A `floor` is added to every number and outweighs any such
    loss, so the sums are then upper bounds.
    """

    def __init__(self, plain: PlainWeights, logs: Array, widest: int, gain: Array, floor: float = 0.0) -> None:
        self.plain, self.gain, self.floor = plain, gain, floor
        logs = logs + gain
        self.least_token = float(logs.min(where=logs > LOG_ZERO, initial=0.0))
        self.least = plain.least if plain.empty[1:].any() else 0.0  # no number in the chart has a lower log
        super().__init__(plain.logs, np.exp(logs) + floor, widest)

    @property
    def is_safe(self) -> bool:
        return self.plain.least + self.least + min(self.least, 2 * self.least_token) > -700

    def start(self, *shape: int) -> Array:
        widths, symbols, cells = shape
        chart = np.zeros((widths, cells, symbols)).transpose(0, 2, 1) if self.plain.all_pairs else np.zeros(shape)
        chart[0] = self.plain.empty[:, None]
        return chart

    def fill(self, width: int, row: Array) -> None:
        row, total = row[1:], None
        for i, matrix in enumerate(self.plain.matrices):
            if (bodies := self.bodies(i, width, row.shape[1])) is not None:
                part = matrix * bodies if len(bodies) == 1 else matrix @ bodies
                total = part if total is None else np.add(total, part, out=total)
        if total is not None and self.floor:
            np.add(total, self.floor, out=row)
        elif total is not None:
            row[:] = total
            self.least = min(self.least, _least_log(total))
        if width % 8 == 0 and width + 1 < len(self.chart) and not self.floor:
            self._rescale(width)

    def _rescale(self, width: int) -> None:
        recent = self.chart[width - 1 : width + 1, 1:, : (self.positions - width + 2) * self.lanes]
        tops = recent.max(axis=(0, 1)).reshape(-1, self.lanes).max(axis=0)
        drift = np.log(np.where(tops > 0, tops, 1.0)).clip(-300, 300)
        if np.abs(drift).max() > 120:
            step = (self.gain - drift / width).clip(-50, 50) - self.gain
            self.gain, factors = self.gain + step, np.tile(np.exp(step), self.positions + 1)
            self.chart[: width + 1] *= factors ** np.arange(width + 1)[:, None, None]
            for tokens in (tokens for sides in self.sides for tokens in sides.values()):
                tokens *= factors[: -self.lanes]
            fall = min(float(step.min()), 0.0)
            self.least, self.least_token = self.least + fall * width, self.least_token + fall

    def splits(self, shape: Shape, left: Array, right: Array) -> Array:
        if not self.plain.all_pairs:
            return super().splits(shape, left, right)
        _, first, second, _ = shape.bodies
        low, high = second.min(), second.max() + 1
        right = np.ascontiguousarray(right[:, low:high].transpose(2, 0, 1))  # BLAS cannot step backwards
        pairs = (left[:, first[0] : first[-1] + 1].transpose(2, 1, 0) @ right).reshape(len(right), -1)
        if len(first) < pairs.shape[1]:
            pairs = pairs.take((first - first[0]) * (high - low) + second - low, axis=1)
        return pairs.T

    def times(self, target: Array, factor: Array) -> None:
        target *= factor

    def dot(self, left: Array, right: Array, out: Array) -> None:
        np.einsum("k...,k...->...", left, right, out=out)


def _least_log(values: Array) -> float:
    """The log of the least value that is not zero. It overwrites the values."""
    # Such floats sort as their bits do, and taking 1 from the bits sends zero to the far end, as NaN.
    bits = values.view(np.uint64)
    least = float(np.subtract(bits, 1, out=bits).min().view(float))
    return math.log(least + 5e-324) if least == least else 0.0


def scaled_roots(plain: PlainWeights, logs: Array, lengths: Array) -> tuple[Array, Array]:
    """`roots` as logs, and the lanes in which underflow may have changed their sum."""
    tops, widest = logs.max(axis=0), int(lengths.max())
    tops[tops == LOG_ZERO] = 0.0
    logs, shift = logs - tops, tops.sum(axis=0, where=np.arange(len(tops))[:, None] < lengths)
    spans = _ScaledSpans(plain, logs, widest, np.zeros(len(lengths)))
    roots, gain, is_safe = spans.roots(lengths), spans.gain, spans.is_safe
    del spans
    sums = roots.sum(axis=1)
    upper = sums if is_safe else _ScaledSpans(plain, logs, widest, gain, 1e-250).roots(lengths).sum(axis=1)
    return np.log(roots) + (shift - gain * lengths)[:, None], ~(np.abs(upper - sums) <= 1e-11 * sums) | np.isinf(sums)
