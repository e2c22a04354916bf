"""Checks a module's streams: their running scores against the sums in prefixes.py, and their results."""

import json
import math
from contextlib import suppress
from functools import lru_cache

from tests.properties.comparison import check
from tests.properties.prefixes import Unsettled, prefix_weights
from tests.properties.random_records import FOREIGN
from tests.properties.reference import Reference, tokens_of


def check_stream(grammar, module, record, expected, sizes):
    """The running scores are checked after each of `sizes` tokens."""
    givens, tokens = {given.name: record[given.name] for given in grammar.givens}, tokens_of(grammar, record)
    stream = module.stream(**givens)
    for size in range(len(tokens) + 1):
        if size in sizes and not grammar.cyclic:
            with suppress(Unsettled):
                _check_prefix(grammar, stream, json.dumps([givens, tokens[:size]]))
        if size < len(tokens):
            stream.push(**tokens[size])
    result = stream.result()
    check("status and label", [expected.status, expected.label], [result.status, result.label])
    check("log_likelihood", expected.log_likelihood, result.log_likelihood)
    assert stream.can_end or grammar.cyclic or expected.winner is None, "the stream cannot end"
    assert (stream.posterior is stream.next_symbols is None) == bool(grammar.cyclic)
    return stream


def _check_prefix(grammar, stream, prefix):
    weights = _weights(grammar, prefix)
    logs = {model.name: math.log(weight) if weight else None for model, (weight, _, _) in weights.items()}
    check("the running log_likelihood", logs, stream.log_likelihood, 1e-5)
    alive = [each for model, each in weights.items() if model.prior or grammar.decide != "bayes"]
    check("can_end", any(ends for _, _, ends in alive), stream.can_end)
    following = {"<other>" if symbol == FOREIGN else symbol for _, symbols, _ in alive for symbol in symbols}
    check("next_symbols", following, set(stream.next_symbols) & {*grammar.alphabet, "<other>"})


@lru_cache(maxsize=16)
def _weights(grammar, prefix):
    """Kept for the grammar's next engine."""
    return {model: prefix_weights(model, *json.loads(prefix)) for model in Reference(grammar).models}
