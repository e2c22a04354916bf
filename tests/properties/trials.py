"""A number stands for one random grammar, and for the checks that it goes through."""

import random
import re
import traceback
from collections import Counter
from functools import partial

from tests.properties.cases import make_case
from tests.properties.disguises import check_disguised
from tests.properties.engines import check_engine, compilations
from tests.properties.features import features_of
from tests.properties.masks import check_masks
from tests.properties.pairs import check_pair
from tests.properties.profiles import PROFILES
from tests.properties.reference import tokens_of
from tests.properties.round_trip import WAYS, check_round_trip

# The shares of the grammars that say `module lean`, have a stream's running scores checked, and get a second grammar.
LEAN_SHARE, PREFIX_SHARE, PAIRED_SHARE = 0.1, 0.2, 0.1
DISGUISED_SHARE = 0.25


class Trial:
    def __init__(self, number):
        self.seed, index = divmod(number, len(PROFILES))
        self.number, self.profile = number, list(PROFILES)[index]
        self.case = make_case(self.profile, self.seed)
        self.rng = random.Random(number)
        self.case.grammar.lean = self.rng.random() < LEAN_SHARE
        self.check = lambda case: compilations(str(case.grammar))
        """The last check that was begun, as a function of a case."""
        self.counts = {
            "features": features_of(str(self.case.grammar)),
            "records": Counter(expected.status for expected in self.case.expected),
            "ambiguous": sum((expected.derivations or 0) > 1 for expected in self.case.expected),
            "engines": {},
        }

    def run(self):
        """Raises at the first disagreement."""
        by_engine, rng, grammar = self.check(self.case), self.rng, self.case.grammar
        prefix = None
        if rng.random() < PREFIX_SHARE and not (grammar.lean or grammar.cyclic):
            self.counts["prefix"] = prefix = rng.randint(0, len(tokens_of(grammar, self.case.records[0])))
        for engine, compilation in by_engine.items():
            self.check = partial(check_engine, engine=engine, prefix=prefix)
            self.counts["engines"][engine] = self.check(self.case, compilation=compilation)
            self.check = partial(check_masks, engine=engine, seed=self.number)
            self.counts["masked"] = self.check(self.case)
        engine, way = rng.choice(list(by_engine)), rng.choice(list(WAYS))
        self.check = partial(check_round_trip, engine=engine, way=way, smoothing=rng.choice([0, 1, 1]))
        self.counts["fitted"] = {"engine": engine, "way": way, "records": self.check(self.case)}
        if random.Random(f"disguise {self.number}").random() < DISGUISED_SHARE:
            self.check = partial(check_disguised, seed=self.number)
            self.counts["disguised"] = self.check(self.case)
        if rng.random() < PAIRED_SHARE and grammar.decide == "bayes":
            while (partner := make_case(rng.choice(list(PROFILES)), self.seed)).grammar.decide != "bayes":
                pass
            self.check = partial(check_pair, partner=partner, seed=self.number)
            self.counts["pair"] = self.check(self.case)


def kind_of(error):
    """What stays the same while a case shrinks: the engine, the interface, the function, and the message's start."""
    notes = [note.partition(",")[0] for note in getattr(error, "__notes__", []) if note.startswith(("engine:", "in:"))]
    start = re.split(r" is |[\d\n]", str(error))[0][:60]
    return "; ".join([*notes, f"{type(error).__name__} in {traceback.extract_tb(error.__traceback__)[-1].name}", start])
