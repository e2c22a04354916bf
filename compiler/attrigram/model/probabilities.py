"""The rule for numbers that must add up to 1."""

import math
from collections.abc import Iterable

from attrigram.diagnostics import Fault, Span
from attrigram.model.grammar import Constant

SUM_TOLERANCE = 0.011 + 1e-12
"""Lets three shares be written 0.33 each."""


def check_sum(shares: Iterable[Constant], what: str, span: Span, fix: str) -> None:
    total = math.fsum(share.value for share in shares)
    if abs(total - 1) > SUM_TOLERANCE:
        raise Fault("probability-sum", f"{what} add up to {total:g}, not 1", span, fix)
