"""The probability that a random derivation ends."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from attrigram import graphs

Production = tuple[str, float, Sequence[str]]
"""A rule, the probability of one of its alternatives, and the rules among that alternative's children."""
_CERTAIN = 1 - 1e-6
"""At the root of a critical grammar, rounding stops Newton's method about 1e-8 short of 1."""
_LARGEST_DENSE = 1000


def ending_probabilities(productions: Iterable[Production]) -> dict[str, float]:
    """For each rule, the least solution of: q(rule) = the sum of probability x the children's q."""
    productions = list(productions)
    possible = [(rule, p, body) for rule, p, body in productions if p > 0]
    productive = graphs.derivable([(rule, body) for rule, _, body in possible])
    ending = {rule: 0.0 for rule, _, _ in productions}
    terms: dict[str, list[tuple[float, Sequence[str]]]] = {rule: [] for rule in productive}
    for rule, p, body in possible:
        if all(child in productive for child in body):
            terms[rule].append((p, body))
    for component in graphs.components(terms, lambda rule: [child for _, body in terms[rule] for child in body]):
        index = {rule: i for i, rule in enumerate(component)}
        monomials = defaultdict[tuple[int, tuple[int, ...]], float](float)
        for rule in component:
            for p, body in terms[rule]:
                inner = tuple(sorted(index[child] for child in body if child in index))
                factor = p * math.prod(ending[child] for child in body if child not in index)
                monomials[index[rule], inner] += factor
        solution = _least_solution(len(component), [(i, p, Counter(inner)) for (i, inner), p in monomials.items()])
        ending |= {rule: 1.0 if q > _CERTAIN else q for rule, q in zip(component, solution)}
    return ending


def _least_solution(size: int, monomials: Sequence[tuple[int, float, Counter[int]]]) -> list[float]:
    """Newton's method, which climbs from zero to the least solution and gains at least one bit a step."""
    if not any(powers for _, _, powers in monomials):
        return [math.fsum(p for _, p, _ in monomials)]
    x = [0.0] * size
    for _ in range(200):
        gaps, matrix = [-value for value in x], {(i, i): 1.0 for i in range(size)}
        for i, p, powers in monomials:
            gaps[i] += p * math.prod([x[j] ** n for j, n in powers.items()])
            for j, n in powers.items():
                slope = n * p * math.prod([x[other] ** (m - (other == j)) for other, m in powers.items()])
                matrix[i, j] = matrix.get((i, j), 0.0) - slope
        if all(abs(gap) <= 1e-15 * value for gap, value in zip(gaps, x)):
            break
        x = np.clip(x + _solve(matrix, gaps), 0, 1).tolist()
        if min(x) > _CERTAIN:
            break
    return x


def _solve(entries: dict[tuple[int, int], float], right: list[float]) -> Any:
    rows, columns = zip(*entries)
    if len(right) > _LARGEST_DENSE:
        from scipy.sparse import csc_array, linalg

        return np.nan_to_num(linalg.spsolve(csc_array((list(entries.values()), (rows, columns))), np.array(right)))
    matrix = np.zeros((len(right), len(right)))
    matrix[rows, columns] = list(entries.values())
    try:
        return np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        return np.array(right)  # a plain step of the fixed-point iteration
