# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The normal density on arrays, for many points and many covariances at once."""

from __future__ import annotations

from ..numerics.arrays import Floats, np
from .families import LOG_TAU


def normal_peaks(sds: Floats, decide: str = "bayes") -> Floats:
    """The log density at the mean, for each standard deviation. Least squares leaves out some of its terms."""
    if decide in ("wlse", "ulse"):
        return np.zeros_like(sds)
    peaks: Floats = -np.log(sds)
    return peaks if decide == "nlse" else peaks - LOG_TAU / 2


def whitened_by(cov: Floats, gaps: Floats) -> tuple[Floats, Floats]:
    """Each value's sd given those before it, and its gap from its mean in those sds. `gaps` is values by points."""
    factor = np.linalg.cholesky(cov)
    return np.diagonal(factor, 0, -2, -1), np.linalg.inv(factor) @ gaps


def normal_logs(cov: Floats, gaps: Floats) -> Floats:
    """The log density of each point."""
    sds, whitened = whitened_by(cov, gaps)
    logs: Floats = normal_peaks(sds).sum(axis=-1)[..., None] - np.einsum("...ij,...ij->...j", whitened, whitened) / 2
    return logs
