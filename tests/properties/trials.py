"""A number stands for one random grammar, and for the checks that it goes through."""

import random
import re
import traceback
from collections import Counter
from functools import partial

from tests.properties.cases import make_case
from tests.properties.engines import check_engine, every_plan
from tests.properties.features import features_of
from tests.properties.profiles import PROFILES
from tests.properties.round_trip import WAYS, check_round_trip


class Trial:
    def __init__(self, number):
        self.seed, index = divmod(number, len(PROFILES))
        self.number, self.profile = number, list(PROFILES)[index]
        self.case = make_case(self.profile, self.seed)
        self.check = every_plan_of
        """The last check that was begun, as a function of a case."""
        self.counts = {
            "features": features_of(str(self.case.grammar)),
            "records": Counter(expected.status for expected in self.case.expected),
            "ambiguous": sum((expected.derivations or 0) > 1 for expected in self.case.expected),
            "engines": {},
        }

    def run(self):
        """Raises at the first disagreement."""
        plans, rng = every_plan_of(self.case), random.Random(self.number)
        for plan in plans:
            self.check = partial(_check_engine_named, engine=plan.engine)
            self.counts["engines"][plan.engine] = check_engine(self.case, plan)
        engine, way = rng.choice(plans).engine, rng.choice(list(WAYS))
        self.check = partial(check_round_trip, engine=engine, way=way, smoothing=rng.choice([0, 1, 1]))
        self.counts["fitted"] = {"engine": engine, "way": way, "records": self.check(self.case)}


def every_plan_of(case):
    return every_plan(str(case.grammar))


def _check_engine_named(case, engine):
    check_engine(case, next(plan for plan in every_plan_of(case) if plan.engine == engine))


def kind_of(error):
    """What stays the same while a case shrinks: the engine, the interface, the function, and the message's start."""
    notes = [note.partition(",")[0] for note in getattr(error, "__notes__", []) if note.startswith(("engine:", "in:"))]
    start = re.split(r" is |[\d\n]", str(error))[0][:60]
    return "; ".join([*notes, f"{type(error).__name__} in {traceback.extract_tb(error.__traceback__)[-1].name}", start])
