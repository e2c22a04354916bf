# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The inside pass: each symbol's weight over each span, for many patterns at once."""

from __future__ import annotations

import math

from ...core.values import LOG_ZERO
from ...numerics.arrays import Booleans, Floats, Integers, np
from .rules import START_SYMBOL, Shape
from .weights import CHART_CHUNK, ChartWeights


class Spans:
    """`chart[width, symbol, cell]` in any semiring. Patterns are lanes: a cell is `position * lanes + lane`."""

    def __init__(self, weights: ChartWeights, tokens: Floats, widest: int) -> None:
        """`tokens` is terminals by positions by lanes, in the semiring; zeros follow a pattern that is shorter."""
        self.weights = weights
        self.form = weights.form
        self.positions, self.lanes = tokens.shape[1:]
        tokens = tokens.reshape(len(tokens), -1)
        # For each shape, the weights of its bodies' terminals, by the side on which they stand.
        self.sides = [
            {side: tokens[shape.bodies[side]] for side in [0] * shape.before + [-1] * shape.after}
            for shape in self.form.shapes
        ]
        self.chart = self.start(widest + 1, len(self.form.symbols), (self.positions + 1) * self.lanes)
        self.by_end = self.indexed_by_end(self.chart)
        for width in range(1, widest + 1):
            self.fill(width, self.chart[width, :, : (self.positions - width + 1) * self.lanes])

    def indexed_by_end(self, chart: Floats) -> Floats:
        """A view of a chart in which a span's cell is that of its end."""
        width_step, symbol_step, cell_step = chart.strides
        steps = (width_step - self.lanes * cell_step, symbol_step, cell_step)
        return np.lib.stride_tricks.as_strided(chart, strides=steps)

    def start(self, *shape: int) -> Floats:
        chart = self.weights.semiring.zeros(*shape)
        chart[0] = self.weights.empty[:, None]
        return chart

    def fill(self, width: int, row: Floats) -> None:
        for i, matrix in enumerate(self.weights.matrices):
            if (bodies := self.bodies(i, width, row.shape[1])) is not None:
                matrix.add_product(bodies, row)

    def bodies(self, i: int, width: int, size: int) -> Floats | None:
        """The weights of the bodies of shape i over the spans of one width, or None if they cannot be that wide."""
        shape = self.form.shapes[i]
        lanes = self.lanes
        if shape.children == 2:
            left = self.chart[1:width, :, :size]
            right = self.by_end[width - 1 : 0 : -1, :, width * lanes :]
            return self.splits(shape, left, right) if width > 1 else None
        inner = width - shape.before - shape.after
        if inner < 0 or (inner and not shape.children):
            return None
        found: Floats = self.chart[inner, :, shape.before * lanes :][shape.bodies[1], :size]
        for side, tokens in self.sides[i].items():
            self.times(found, tokens[:, -size:] if side else tokens[:, :size])
        return found

    def splits(self, shape: Shape, left: Floats, right: Floats) -> Floats:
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

    def times(self, target: Floats, factor: Floats) -> None:
        self.weights.semiring.times(target, factor, out=target)

    def dot(self, left: Floats, right: Floats, out: Floats) -> None:
        out[:] = self.weights.semiring.total(self.weights.semiring.times(left, right))

    def roots(self, lengths: Integers) -> Floats:
        """The start symbol's weight over as many tokens as each lane's pattern has, lanes by positions."""
        starts = self.chart[:, START_SYMBOL].reshape(len(self.chart), -1, self.lanes)
        return starts[lengths, :, np.arange(self.lanes)]


class PlainWeights:
    """Log weights as plain numbers, for `ScaledSpans`."""

    def __init__(self, weights: ChartWeights) -> None:
        logs = np.concatenate([weights.empty, *(matrix.values for matrix in weights.matrices)])
        self.logs = weights
        self.least = float(logs[logs > LOG_ZERO].min())
        self.fits = self.least > -690 and logs.max() < 50
        self.empty = np.exp(weights.empty)
        self.matrices = [np.exp(matrix.dense[1:]) for matrix in weights.matrices]
        # Where many pairs of symbols occur, a matrix product for each span finds all of them fastest.
        self.all_pairs = weights.form.pairs > max(8, len(weights.form.symbols) ** 2 // 16)


class ScaledSpans(Spans):
    """Sums in plain numbers. Each token of a lane is multiplied by `exp(gain)`, which keeps wide spans near 1.

    A product may still underflow, unless `is_safe`. A `floor` is added to every number and outweighs any such
    loss, so the sums are then upper bounds.
    """

    period = 8  # widths between looks at the scale
    most_drift = 120  # from 1, as a log

    def __init__(self, plain: PlainWeights, logs: Floats, widest: int, gain: Floats, floor: float = 0.0) -> None:
        self.plain = plain
        self.gain = gain
        self.floor = floor
        logs = logs + gain
        self.least_token = float(logs.min(where=logs > LOG_ZERO, initial=0.0))
        self.least = plain.least if plain.empty[1:].any() else 0.0  # no number in the chart has a lower log
        super().__init__(plain.logs, np.exp(logs) + floor, widest)

    @property
    def is_safe(self) -> bool:
        return self.plain.least + self.least + min(self.least, 2 * self.least_token) > -700

    def start(self, *shape: int) -> Floats:
        widths, symbols, cells = shape
        chart = np.zeros((widths, cells, symbols)).transpose(0, 2, 1) if self.plain.all_pairs else np.zeros(shape)
        chart[0] = self.plain.empty[:, None]
        return chart

    def fill(self, width: int, row: Floats) -> None:
        row = row[1:]
        total = None
        for i, matrix in enumerate(self.plain.matrices):
            if (bodies := self.bodies(i, width, row.shape[1])) is not None:
                part = matrix * bodies if len(bodies) == 1 else matrix @ bodies
                total = part if total is None else np.add(total, part, out=total)
        if total is not None and self.floor:
            np.add(total, self.floor, out=row)
        elif total is not None:
            row[:] = total
            self.least = min(self.least, _least_log(total))
        if width % self.period == 0 and width + 1 < len(self.chart) and not self.floor:
            self._rescale(width)

    def _rescale(self, width: int) -> None:
        recent = self.chart[width - 1 : width + 1, 1:, : (self.positions - width + 2) * self.lanes]
        tops = recent.max(axis=(0, 1)).reshape(-1, self.lanes).max(axis=0)
        drift = np.log(np.where(tops > 0, tops, 1.0)).clip(-300, 300)
        if np.abs(drift).max() > self.most_drift:
            step = (self.gain - drift / width).clip(-50, 50) - self.gain
            self.gain = self.gain + step
            factors = np.tile(np.exp(step), self.positions + 1)
            self.chart[: width + 1] *= factors ** np.arange(width + 1)[:, None, None]
            for tokens in (tokens for sides in self.sides for tokens in sides.values()):
                tokens *= factors[: -self.lanes]
            fall = min(float(step.min()), 0.0)
            self.least += fall * width
            self.least_token += fall

    def splits(self, shape: Shape, left: Floats, right: Floats) -> Floats:
        if not self.plain.all_pairs:
            return super().splits(shape, left, right)
        _, first, second, _ = shape.bodies
        low, high = second.min(), second.max() + 1
        right = np.ascontiguousarray(right[:, low:high].transpose(2, 0, 1))  # BLAS cannot step backwards
        pairs: Floats = (left[:, first[0] : first[-1] + 1].transpose(2, 1, 0) @ right).reshape(len(right), -1)
        if len(first) < pairs.shape[1]:
            pairs = pairs.take((first - first[0]) * (high - low) + second - low, axis=1)
        return pairs.T

    def times(self, target: Floats, factor: Floats) -> None:
        target *= factor

    def dot(self, left: Floats, right: Floats, out: Floats) -> None:
        np.einsum("k...,k...->...", left, right, out=out)


def _least_log(values: Floats) -> float:
    """The log of the least value that is not zero. It overwrites the values."""
    # Such floats sort as their bits do, and taking 1 from the bits sends zero to the far end, as NaN.
    bits = values.view(np.uint64)
    least = float(np.subtract(bits, 1, out=bits).min().view(float))
    return math.log(least + 5e-324) if least == least else 0.0


def normalised(logs: Floats, lengths: Integers) -> tuple[Floats, Floats]:
    """Tokens whose heaviest terminal weighs 1, and the log of what each lane's pattern was divided by."""
    tops = logs.max(axis=0)
    tops[tops == LOG_ZERO] = 0.0
    return logs - tops, tops.sum(axis=0, where=np.arange(len(tops))[:, None] < lengths)


def scaled_roots(plain: PlainWeights, logs: Floats, lengths: Integers) -> tuple[Floats, Booleans]:
    """`roots` as logs, and the lanes in which underflow may have changed their sum."""
    widest = int(lengths.max())
    logs, shift = normalised(logs, lengths)
    spans = ScaledSpans(plain, logs, widest, np.zeros(len(lengths)))
    roots = spans.roots(lengths)
    gain = spans.gain
    sums = upper = roots.sum(axis=1)
    if not spans.is_safe:
        del spans  # two charts might not fit
        upper = ScaledSpans(plain, logs, widest, gain, 1e-250).roots(lengths).sum(axis=1)
    return np.log(roots) + (shift - gain * lengths)[:, None], ~(np.abs(upper - sums) <= 1e-11 * sums) | np.isinf(sums)
