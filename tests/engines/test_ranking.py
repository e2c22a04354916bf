"""The short cuts of `derivations best K` with `errors` change no result."""

import random

import pytest

import attrigram
from attrigram_templates.runtime.core.values import Pattern

TEXT = """
grammar g
terminal a, b, c
rule S(n) -> x:A b y:A c? {{ n = x.n - y.n }}
rule A(n) -> a {{ n = 1 }} -> a c {{ n = 2 }}
{cyclic}
derivations best {best}
errors {{ insert 0.01; delete 0.02; substitute 0.03; limit 3 }}
class one {{ n ~ normal(0, 1) }}
class twin {{ n ~ normal(1, 1) }}
class rare {{ n ~ normal(0, 2); rule A: 1 0.9999, 2 0.0001 }}
class sloppy {{ n ~ normal(0, 1); errors {{ insert "c": 0.4; delete 0.001; substitute b as "a": 0.5; limit 2 }} }}
"""


@pytest.mark.parametrize("cyclic", ["", "cyclic"])
@pytest.mark.parametrize("best", [1, 3])
def test_a_search_with_few_edits_finds_what_the_whole_search_does(cyclic, best):
    engine = attrigram.loads(TEXT.format(cyclic=cyclic, best=best), engine="forest").MODEL.engines[0]
    whole = type(engine)(engine.grammar, best=best).ranking
    whole.twins, whole.parser._fewest_edits = range(4), lambda _: 0
    rng = random.Random(best)
    for symbols in ["", "aba", "acbacc", "zzzz", "a" * 10, *("".join(rng.choices("aabcz", k=4)) for _ in range(8))]:
        assert engine.ranking.remembered(tuple(symbols)) == whole._search(Pattern(symbols, {}), None)
