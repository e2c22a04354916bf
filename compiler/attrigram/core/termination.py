"""The probability that a random derivation ends."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from attrigram import graphs
from attrigram_templates.runtime.numerics.newton import Diverges, least_solution

Production = tuple[str, float, Sequence[str]]
"""A rule, the probability of one of its alternatives, and the rules among that alternative's children."""
_Term = tuple[float, Sequence[str]]
_CERTAIN = 1 - 1e-6
"""At the root of a critical grammar, rounding stops Newton's method about 1e-7 short of 1."""
_LARGEST_DENSE = 1000


def ending_probabilities(productions: Iterable[Production]) -> dict[str, float]:
    """For each rule, the least solution of: q(rule) = the sum of probability x the children's q."""
    productions = list(productions)
    possible = [(rule, p, body) for rule, p, body in productions if p > 0]
    productive = graphs.derivable([(rule, body) for rule, _, body in possible])
    ending = {rule: 0.0 for rule, _, _ in productions}
    terms: dict[str, list[_Term]] = {rule: [] for rule in productive}
    for rule, p, body in possible:
        if all(child in productive for child in body):
            terms[rule].append((p, body))
    for component in graphs.components(terms, lambda rule: [child for _, body in terms[rule] for child in body]):
        solution = _solve(component, terms, ending)
        ending |= {rule: 1.0 if q > _CERTAIN else q for rule, q in zip(component, solution)}
    return ending


def _solve(rules: list[str], terms: dict[str, list[_Term]], known: dict[str, float]) -> list[float]:
    """For rules that derive each other."""
    index = {rule: i for i, rule in enumerate(rules)}
    monomials = defaultdict[tuple[int, tuple[int, ...]], float](float)
    for rule in rules:
        for p, body in terms[rule]:
            inner = tuple(sorted(index[child] for child in body if child in index))
            monomials[index[rule], inner] += p * math.prod(known[child] for child in body if child not in index)
    heads, bodies = zip(*monomials)
    if not any(bodies):
        return list(monomials.values())
    children = np.array(list(zip_longest(*bodies, fillvalue=len(rules))))
    weights = np.array(list(monomials.values()))
    try:
        solution = least_solution(np.array(heads), weights, children, np.zeros(len(rules)), _LARGEST_DENSE)
    except Diverges:  # rounding has made a loop certain
        return [1.0] * len(rules)
    return list(map(float, solution))
