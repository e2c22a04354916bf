"""Streams of random grammars, in every engine. ATTRIGRAM_SEEDS runs more of them."""

import pytest

import attrigram
from tests.properties.cases import make_case
from tests.properties.engines import noting
from tests.properties.profiles import PROFILES
from tests.properties.reference import tokens_of
from tests.properties.streams import check_stream
from tests.properties.test_engines import seeds

SEEDS = seeds() if len(seeds()) > 2 else range(1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("profile", PROFILES)
def test_a_stream_agrees_with_the_reference_and_ends_like_recognize(profile, seed):
    case = make_case(profile, seed)
    grammar, text = case.grammar, str(case.grammar)
    engines = attrigram.engines(text)
    for engine in dict.fromkeys([engines[0], engines[seed % 2 - 2 :][0]]):
        module = attrigram.loads(text, engine=engine)
        for record, expected in list(zip(case.records, case.expected))[:3]:
            if expected.status != "invalid":
                size = len(tokens_of(grammar, record))
                with noting(f"{text}\n{record}\nengine: {engine}"):
                    stream = check_stream(grammar, module, record, expected, (0, 1, size // 2, size))
                    assert stream.result() == module.recognize(**record)
