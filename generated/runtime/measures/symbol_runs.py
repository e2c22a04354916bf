# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`run` motifs: symbols that follow each other, perhaps with gaps. With a choice at each place, a run is a profile."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..batch.table import Table
from ..numerics.arrays import Floats, Integers, np
from .folds import kept_for_table
from .motifs import Sighting, start_bounds


@kept_for_table
def _rows_and_steps(table: Table) -> tuple[Integers, Integers]:
    """For each token, its pattern and its place in it."""
    sizes = np.diff(table.offsets)
    rows = np.arange(len(sizes)).repeat(sizes)
    return rows, np.arange(len(rows)) - table.offsets[rows]


class RunMotif(NamedTuple):
    """Each place says how well some symbols fit there, from 0 to 1. Up to `gap` tokens may stand between two."""

    places: Sequence[Mapping[str, float]]
    gap: int = 0
    part: Sequence[float] | None = None
    within: float = 0

    def _aligned(self, table: Table, rows: Integers, steps: Integers) -> tuple[Floats, Integers]:
        """For each token, the greatest sum of fits of a run that starts there, and the length of that run."""
        left = np.diff(table.offsets)[rows] - steps
        totals = np.zeros(len(rows))
        lengths = np.zeros(len(rows), np.intp)
        for done, place in enumerate(reversed(self.places)):
            best = np.full(len(rows), -np.inf if done else 0.0)
            onward = np.ones(len(rows), np.intp)
            for skip in range(1, min(self.gap + 2, len(rows))) if done else ():
                is_better = (totals[skip:] > best[:-skip]) & (left[:-skip] > skip)
                np.copyto(best[:-skip], totals[skip:], where=is_better)
                np.copyto(onward[:-skip], lengths[skip:] + skip, where=is_better)
            fits = np.array([place.get(symbol or "", 0) for symbol in table.vocabulary], float)
            totals = best + fits.take(table.codes)
            lengths = onward
        return totals, lengths

    def find(self, table: Table) -> Sighting:
        sizes = np.diff(table.offsets)
        found = Sighting.nowhere(len(sizes))
        found.misfit[:] = 1
        found.matches[:] = 0
        rows, steps = _rows_and_steps(table)
        totals, lengths = self._aligned(table, rows, steps)
        first, last = start_bounds(sizes, len(self.places), self.part)
        tokens = np.flatnonzero((first[rows] <= steps) & (steps <= last[rows]) & (totals > -np.inf))
        if not len(tokens):
            return found
        misfits = (1 - totals[tokens] / len(self.places)).round(12)
        owners = rows[tokens]
        np.minimum.at(found.misfit, owners, misfits)
        found.matches[:] = np.bincount(owners, misfits <= self.within, len(sizes))
        best = tokens[misfits == found.misfit[owners]]
        best = best[np.diff(rows[best], prepend=-1) > 0]
        found.start[rows[best]] = steps[best]
        found.end[rows[best]] = steps[best] + lengths[best]
        found.place[:] = (found.start + found.end) / (2 * np.maximum(sizes, 1))
        return found
