"""Streams of random grammars, in every engine. ATTRIGRAM_SEEDS runs more of them."""

import math
from contextlib import suppress

import pytest

import attrigram
from tests.properties.cases import make_case
from tests.properties.profiles import PROFILES
from tests.properties.random_records import FOREIGN
from tests.properties.reference import Reference, tokens_of
from tests.properties.test_engines import noting, seeds
from tests.streams.prefixes import Unsettled, prefix_weights

SEEDS = seeds() if len(seeds()) > 2 else range(1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("profile", PROFILES)
def test_a_stream_agrees_with_the_reference_and_ends_like_recognize(profile, seed):
    case = make_case(profile, seed)
    grammar, text = case.grammar, str(case.grammar)
    engines = attrigram.engines(text)
    modules = [
        attrigram.loads(text, engine=engine) for engine in dict.fromkeys([engines[0], engines[seed % 2 - 2 :][0]])
    ]
    for record, expected in list(zip(case.records, case.expected))[:3]:
        if expected.status == "invalid":
            continue
        givens, tokens = {given.name: record[given.name] for given in grammar.givens}, tokens_of(grammar, record)
        with noting(f"{text}\n{record}"):
            streams = [module.stream(**givens) for module in modules]
            for size in range(len(tokens) + 1):
                if not grammar.cyclic and size in (0, 1, len(tokens) // 2, len(tokens)):
                    with suppress(Unsettled):
                        check_prefix(grammar, givens, tokens[:size], streams)
                for stream in streams if size < len(tokens) else ():
                    stream.push(**tokens[size])
            for module, stream in zip(modules, streams):
                assert stream.result() == module.recognize(**record)
                assert stream.can_end or grammar.cyclic or expected.winner is None
                assert (stream.posterior is stream.next_symbols is None) == bool(grammar.cyclic)


def check_prefix(grammar, givens, tokens, streams):
    models = Reference(grammar).models
    weights = {model.name: prefix_weights(model, givens, tokens) for model in models}
    for stream in streams:
        for name, (weight, _, _) in weights.items():
            assert stream.log_likelihood[name] == (pytest.approx(math.log(weight), abs=1e-5) if weight else None), (
                tokens
            )
        alive = [weights[model.name] for model in models if model.prior or grammar.decide != "bayes"]
        assert stream.can_end == any(ends for _, _, ends in alive)
        named = {*grammar.alphabet, "<other>"}
        expected = {"<other>" if symbol == FOREIGN else symbol for _, following, _ in alive for symbol in following}
        assert set(stream.next_symbols) & named == expected, tokens
