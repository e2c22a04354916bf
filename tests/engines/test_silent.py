"""The trellis with silent states, on profiles that are longer than the random grammars' chains."""

import math
import random

import numpy as np
import pytest

import attrigram
from attrigram.modules.loading import model_of_grammar
from attrigram_templates.runtime.batch.table import tabulate
from attrigram_templates.runtime.core.records import read_record
from attrigram_templates.runtime.engines.silent import passes
from attrigram_templates.runtime.engines.silent.sweep import TokenRanges
from tests.properties.cases import make_case
from tests.properties.engines import check_batch
from tests.properties.test_engines import seeds


def profile(columns, delete=0.3, miss=0.1):
    """Each column prefers one base. An inserted base weighs 0.25."""
    consensus = "".join(random.Random(columns).choices("acgt", k=columns))
    lines = [
        f"grammar profile\nterminal base = any, column[{columns}] = any",
        f"rule Domain -> (Column[k] for k in {columns})",
        f"rule Column[k in {columns}] -> column[k] more:base* @matched [{1 - delete}] | () [{delete}]",
        'shared { base.symbol ~ categorical({"a": 0.25}, other=0.25)',
        f"repeat Column[k].matched.more: 0.1 for k in {columns}",
        *(
            f'column[{k}].symbol ~ categorical({{"{x}": {1 - 3 * miss}}}, other={miss})'
            for k, x in enumerate(consensus)
        ),
    ]
    return "\n".join([*lines, "}"]), consensus


def forward(consensus, string, delete=0.3, miss=0.1):
    """The textbook recursion in logs, column by column."""
    done = np.array([0.0, *[-np.inf] * len(string)])
    for wanted in consensus:
        matched = np.full_like(done, -np.inf)
        for i, base in enumerate(string):
            emitted = math.log((1 - delete) * (1 - 3 * miss if base == wanted else miss))
            matched[i + 1] = np.logaddexp(done[i] + emitted, matched[i] + math.log(0.1 * 0.25))
        done = np.logaddexp(done + math.log(delete), matched + math.log(0.9))
    return done[-1]


@pytest.mark.parametrize(("delete", "miss"), [(0.3, 0.1), (1e-9, 0.1), (1e-40, 1e-200)])
def test_scores_are_exact_where_a_run_of_deletions_underflows(delete, miss):
    text, consensus = profile(50, delete, miss)
    module = attrigram.loads(text)
    assert module.ENGINES == {"profile": "silent"}
    strings = ["", "g", consensus, consensus[:5] + consensus[45:], consensus * 2, "a" * 120]
    expected = [forward(consensus, string, delete, miss) for string in strings]
    batch = module.recognize_batch([{"symbols": list(string)} for string in strings] * 3)
    assert batch.log_likelihood[:, 0] == pytest.approx(expected * 3, rel=1e-10)
    assert module.recognize(list(strings[3])).log_likelihood["profile"] == pytest.approx(expected[3], rel=1e-10)


def test_trees_counts_streams_and_scans_are_those_of_the_trellis():
    text, consensus = profile(14)
    silent, plain = (attrigram.loads(text, engine=engine) for engine in ("silent", "trellis"))
    for string in consensus[:3] + consensus[9:], "aaaaa", "t":
        one, other = silent.recognize(list(string)), plain.recognize(list(string))
        assert (one.tree.to_dict(), one.derivations) == (other.tree.to_dict(), other.derivations)
    one, other = (module.stream().push("a").push("t").log_likelihood for module in (silent, plain))
    assert one == pytest.approx(other)
    noise = random.Random(0).choices("acgt", k=1500) + list(consensus[:4] + consensus[7:])
    one, other = (module.scan(noise, threshold=-1) for module in (silent, plain))
    assert len(one) > 3
    assert one.scores == pytest.approx(other.scores)


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("kind", ["silent-states", "regular-ties"])
def test_random_grammars_in_the_smallest_blocks(kind, seed, monkeypatch):
    monkeypatch.setattr(passes, "_PRODUCT_BLOCK", 1)
    monkeypatch.setattr(passes, "_LOG_BLOCK", 1)
    case = make_case(kind, seed)
    if "silent" in attrigram.engines(str(case.grammar)):
        batch = model_of_grammar(str(case.grammar), engine="silent").recognize_batch(case.records * 2)
        check_batch(case.grammar, batch, list(zip(case.records, case.expected)))


@pytest.mark.parametrize("delete", [0.3, 1e-40])
def test_the_arcs_that_read_each_token_have_a_posterior_of_one(delete):
    text, consensus = profile(30, delete)
    engine = model_of_grammar(text, engine="silent").engines[0]
    strings = [consensus * 2, consensus, "ac"]
    table = tabulate(engine.grammar, [read_record(engine.grammar, {"symbols": list(string)}) for string in strings])
    lanes = TokenRanges(table.offsets[:-1], np.diff(table.offsets))
    own = engine._class(0)
    with np.errstate(all="ignore"):
        weights = own.weights(table)
        posteriors = own.passes.arc_posteriors(weights, lanes, own.passes.scores(weights, lanes))
    reading = engine.network.reads[engine.network.sources] >= 0
    assert posteriors[passes.places_after_tokens(lanes)][:, reading].sum(axis=1) == pytest.approx(1)


def test_the_model_grows_in_proportion_to_the_columns():
    short, middle, long = (len(attrigram.loads(profile(n)[0]).MODEL.engines[0].edges) for n in (40, 50, 60))
    assert long - middle == middle - short <= 60


def test_a_failure_names_what_the_silent_states_lead_to():
    module = attrigram.loads("grammar g\nterminal a, b, c\nrule S -> a? a? b? c", engine="silent")
    assert "found 'a', expected 'b' or 'c'" in module.recognize("a a a").message
