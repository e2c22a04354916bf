"""Nested cross-validation: the search runs again without some examples, and what it then chooses classifies them.

The folds that chose a grammar cannot also test it, since the best of many candidates is the luckiest too.
"""

from collections.abc import Container, Sequence

import numpy as np

from attrigram.inference.search.blending import Blender
from attrigram.inference.search.comparing import Comparison, Key, usual_parts
from attrigram.inference.search.trial import Budget, Trial
from attrigram.inference.search.views import View
from attrigram.report.evaluation import wilson_interval

_ENOUGH = 150
"""Once so many examples are tested, the other folds are not tried."""


def verdict(views: Sequence[View], trial: Trial, structures: Container[Key]) -> str:
    """How well a search among some views does on new patterns. It tries only some structures."""
    right, tested, spent = 0, 0, 0.0
    for rows in trial.tests():
        budget = Budget(trial.budget.seconds, lambda stage, share: trial.budget.progress(f"testing: {stage}", share))
        blender = Blender(trial.without(rows, budget))
        if blender.trial.can_compare:
            blend = blender.settled(Comparison(blender, structures).best(views)[1])
        else:
            blend = blender.evenly(usual_parts(views[0], blender.trial))
        right += int(np.count_nonzero(blend.winners(rows) == trial.truths[rows]))
        tested += len(rows)
        spent += budget.spent
        if tested >= _ENOUGH or spent > trial.budget.seconds:
            break
    if not tested:
        return "Too few examples differ to test it."
    low, high = wilson_interval(right, tested)
    return (
        f"In nested cross-validation it got {right / tested:.1%} of {tested:,} unseen examples right"
        f" (95% interval {low:.0%} to {high:.0%})."
    )
