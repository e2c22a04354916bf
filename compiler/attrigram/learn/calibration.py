"""The expected calibration error, for `fit` and `eval`."""

from collections.abc import Iterable

_BINS = 10


def calibration_error(answers: Iterable[tuple[float, bool, float]]) -> float | None:
    """The mean gap between the winner's posterior and how often it is right, in bins of like posteriors.

    An answer is that posterior, whether the winner is right, and a weight.
    """
    gaps = [0.0] * _BINS
    total = 0.0
    for posterior, is_right, weight in answers:
        gaps[min(int(posterior * _BINS), _BINS - 1)] += weight * (posterior - is_right)
        total += weight
    return sum(map(abs, gaps)) / total if total else None
