# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The semirings in which NumPy adds up derivations, and the closure of a matrix in any of them."""

from __future__ import annotations

from functools import cached_property
from typing import Self

from ..core.values import LOG_ZERO
from ..densities.families import log_add
from .arrays import Floats, np


class Semiring:
    """Its operations are ufuncs, given by name so that NumPy is not imported before one is used."""

    zero: float = LOG_ZERO
    one: float = 0.0
    dtype: type = float

    def __init__(self, plus: str, times: str) -> None:
        self._plus = plus
        self._times = times

    @cached_property
    def plus(self) -> np.ufunc:
        plus: np.ufunc = getattr(np, self._plus)
        return plus

    @cached_property
    def times(self) -> np.ufunc:
        times: np.ufunc = getattr(np, self._times)
        return times

    def zeros(self, *shape: int) -> Floats:
        return np.full(shape, self.zero, self.dtype)

    def of(self, logs: Floats) -> Floats:
        return logs

    def add(self, first: Floats, second: Floats) -> Floats:
        found: Floats = self.plus(first, second)
        return found

    def add_into(self, total: Floats, term: Floats) -> None:
        self.plus(total, term, out=total)

    def total(self, terms: Floats) -> Floats:
        """Over the first axis. It may overwrite the terms."""
        found: Floats = self.plus.reduce(terms)
        return found

    def star(self, loops: Floats) -> Floats:
        """The weight of any number of turns around each loop."""
        return np.zeros_like(loops)


class _LogSemiring(Semiring):
    """Its sums are several times faster than those of `logaddexp`."""

    def add(self, first: Floats, second: Floats) -> Floats:
        found: Floats = log_add(first, second)
        return found

    def add_into(self, total: Floats, term: Floats) -> None:
        total[...] = log_add(total, term)

    def total(self, terms: Floats) -> Floats:
        top: Floats = terms.max(axis=0, initial=-1e308)
        terms -= top
        top += np.log(np.exp(terms, out=terms).sum(axis=0))
        return top

    def star(self, loops: Floats) -> Floats:
        return -np.log(-np.expm1(np.minimum(loops, -1e-16)))


class _ProbabilitySemiring(Semiring):
    """The fastest, but its callers must scale their values and watch for underflow."""

    zero = 0.0
    one = 1.0

    def of(self, logs: Floats) -> Floats:
        return np.exp(logs)

    def star(self, loops: Floats) -> Floats:
        return 1 / np.maximum(1 - loops, 1e-16)


class Endless:
    """An infinite count. Unlike `math.inf`, it gives 0 times 0, and meets integers of any size."""

    def __add__(self, other: object) -> Self:
        return self

    def __mul__(self, other: object) -> Self | int:
        return self if other else 0

    __radd__ = __add__
    __rmul__ = __mul__


class _CountingSemiring(Semiring):
    """Its arrays hold Python's integers, and `Endless`."""

    zero = 0
    one = 1
    dtype = object

    def of(self, logs: Floats) -> Floats:
        return np.where(logs > LOG_ZERO, 1, 0).astype(object)

    def star(self, loops: Floats) -> Floats:
        return np.where(loops != 0, np.array(Endless()), 1)


LOG = _LogSemiring("logaddexp", "add")
VITERBI = Semiring("maximum", "add")
PROBABILITY = _ProbabilitySemiring("add", "multiply")
COUNTING = _CountingSemiring("add", "multiply")


def matrix_closure(semiring: Semiring, steps: Floats) -> Floats:
    """The weight of any number of steps, by Kleene's algorithm, for each of a stack of square matrices."""
    paths = steps.copy()
    nodes = np.arange(paths.shape[1])
    is_step = (paths != semiring.zero).any(axis=0)
    for via in nodes[is_step.any(axis=0) & is_step.any(axis=1)]:
        rows = np.flatnonzero((paths[:, :, via] != semiring.zero).any(axis=0))[:, None]
        columns = np.flatnonzero((paths[:, via] != semiring.zero).any(axis=0))
        loops = semiring.star(paths[:, via, via, None, None])
        through = semiring.times(semiring.times(paths[:, rows, via], loops), paths[:, via][:, None, columns])
        paths[:, rows, columns] = semiring.plus(paths[:, rows, columns], through)
    paths[:, nodes, nodes] = semiring.plus(paths[:, nodes, nodes], semiring.one)
    return paths
