"""Checks a module's streams: their running scores against the sums in prefixes.py, and their results."""

import json
import math
from contextlib import suppress
from functools import lru_cache

from tests.properties.comparison import check
from tests.properties.monitors import monitored, ways_to_finish
from tests.properties.prefixes import Unsettled, prefix_weights
from tests.properties.random_records import FOREIGN
from tests.properties.reference import Reference, tokens_of

MOST_CONTINUATIONS = 5000


def check_stream(grammar, module, record, expected, sizes):
    """The running scores are checked after each of `sizes` tokens."""
    givens, tokens = {given.name: record[given.name] for given in grammar.givens}, tokens_of(grammar, record)
    stream = module.stream(**givens)
    compiled = module.MODEL.grammars[0]
    for size in range(len(tokens) + 1):
        if size in sizes and not grammar.cyclic:
            with suppress(Unsettled):
                prefix = json.dumps([givens, tokens[:size]])
                if any("<=" in rule for rule in compiled.rules):
                    _check_cut(grammar, stream, prefix)
                elif not compiled.is_monitored:
                    _check_prefix(grammar, stream, prefix)
                elif not (compiled.tours or grammar.measures or compiled.caps or " ?" in compiled.automaton):
                    # What reads those may wait for the result, and an early guard is only checked to spare the winner.
                    _check_monitored(grammar, stream, prefix)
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


def _check_cut(grammar, stream, prefix):
    """A guard's bound on a count holds from the start, so it can only take weight away."""
    for model, (weight, _, _) in _weights(grammar, prefix).items():
        log = stream.log_likelihood[model.name]
        assert log is None or math.exp(log) <= weight * (1 + 1e-5), f"{model.name}: {log} is above that of {weight}"


def _check_monitored(grammar, stream, prefix):
    """Where the two differ, a longer way to finish may be the cause, so more are listed."""
    plain = _weights(grammar, prefix)
    reference = Reference(grammar)
    reference.models = list(plain)
    lengths = [length for length in range(2, 9) if (len(grammar.alphabet) + 1) ** length <= MOST_CONTINUATIONS]
    for longest in lengths[:-1]:
        with suppress(AssertionError):
            _check_bounds(grammar, stream, monitored(reference, prefix, plain, longest))
            return
    ways = ways_to_finish(reference, *json.loads(prefix), lengths[-1])
    for model, (_, symbols, _) in plain.items():
        if not symbols <= {symbol for way in ways if way.local[model] for symbol in way.symbols}:
            raise Unsettled
    _check_bounds(grammar, stream, monitored(reference, prefix, plain, lengths[-1]))


def _check_bounds(grammar, stream, expected):
    for model, (least, most, _) in expected.items():
        log = stream.log_likelihood[model.name]
        weight = 0 if log is None else math.exp(log)
        assert least * (1 - 1e-5) <= weight <= most * (1 + 1e-5), f"{model.name}: {weight} not in {least}..{most}"
    alive = [each for model, each in expected.items() if model.prior or grammar.decide != "bayes"]
    following = {"<other>" if symbol == FOREIGN else symbol for each in alive for symbol in each.following}
    check("can_end", None in following, stream.can_end)
    check("next_symbols", following - {None}, set(stream.next_symbols) & {*grammar.alphabet, "<other>"})


@lru_cache(maxsize=16)
def _weights(grammar, prefix):
    """Kept for the grammar's next engine."""
    return {model: prefix_weights(model, *json.loads(prefix)) for model in Reference(grammar).models}
