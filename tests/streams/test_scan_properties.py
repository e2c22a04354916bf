"""Scans of random grammars, against trying every span. ATTRIGRAM_SEEDS runs more of them."""

import json
import math
import random
import re
from itertools import combinations

import numpy as np
import pytest

import attrigram
from tests.properties.cases import make_case
from tests.properties.profiles import PROFILES
from tests.properties.reference import Reference, tokens_of
from tests.properties.test_engines import noting
from tests.streams.test_stream_properties import SEEDS

TOKENS, LONGEST = 12, 5


def cut(grammar, record, start, end):
    return {key: value[start:end] if key in ("symbols", *grammar.columns) else value for key, value in record.items()}


def sequence(case):
    records = [record for record, expected in zip(case.records, case.expected) if expected.status != "invalid"]
    joined = {
        key: [x for r in records for x in r[key]] for key in records[0] if key in ("symbols", *case.grammar.columns)
    }
    return cut(case.grammar, records[0] | joined, 0, TOKENS)


def with_symbol_densities(grammar, record):
    """The module in which each terminal takes its symbols as the background does, or None if that cannot be written."""
    text = str(grammar)
    if (
        grammar.decide != "bayes"
        or "symbols" not in record
        or re.search(r"symbol.*~.*(when|power)|derivations best", text)
    ):
        return None
    lines = []
    for terminal in grammar.terminals:
        if not re.search(rf"\b{re.escape(terminal.name)}\..*symbol.*~", text) and not terminal.name.startswith('"'):
            if terminal.negated:
                even = 1 / (len(grammar.alphabet) - len(terminal.symbols) + 1)
                lines.append(f'{terminal.name}.symbol ~ categorical({{"{terminal.symbols[0]}": 1}}, other={even})')
                continue
            table = json.dumps(dict.fromkeys(terminal.symbols, 1 / max(len(terminal.symbols), 1)))
            lines.append(
                f"{terminal.name}.symbol ~ categorical({table}, other={1 if terminal.pattern == 'else' else 0.02})"
            )
    return attrigram.loads("\n".join([text, "shared {", *lines, "}"]))


def best_total(gains, size):
    totals = [0.0]
    for end in range(1, size + 1):
        totals.append(max([totals[-1], *(totals[a] + gain for (a, b), gain in gains.items() if b == end)]))
    return totals[-1]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("profile", PROFILES if len(SEEDS) > 1 else list(PROFILES)[::2])
def test_a_scan_finds_the_best_spans_and_agrees_with_recognize(profile, seed):
    case = make_case(profile, seed)
    grammar, record, models = case.grammar, sequence(case), Reference(case.grammar).models
    module, size = attrigram.loads(str(grammar)), len(tokens_of(grammar, record))
    with noting(f"{grammar}\n{record}"):
        # With these laws the background gives every token one share, and nothing else.
        estimated = module.scan(record, longest=1).background
        background = {part: dict.fromkeys(estimated[part], 0) for part in ("tokens", "flat")}
        background["tokens"] = {
            n: {"<other>": 1} if "<other>" in str(estimated["tokens"][n]) else 0 for n in estimated["tokens"]
        }
        spelled_out = with_symbol_densities(grammar, record)
        share = 0.02 if spelled_out else 1
        background["symbols"] = {"<other>": share}
        threshold = 0.5 if spelled_out else -12
        priors = np.array([model.prior if grammar.decide == "bayes" else 1 for model in models], float)
        results = {
            (a, b): module.recognize(**cut(grammar, record, a, b))
            for a in range(size)
            for b in range(a + 1, min(a + LONGEST, size) + 1)
        }
        likelihoods = {
            span: (spelled_out or module).recognize(**cut(grammar, record, *span)).log_likelihood for span in results
        }
        scores = {
            (a, b): max(
                [log + math.log(p / priors.sum()) for p, log in zip(priors, logs.values()) if p and log is not None],
                default=-math.inf,
            )
            - (b - a) * math.log(share)
            for (a, b), logs in likelihoods.items()
        }
        language = module.MODEL.languages[0]
        is_summed = language.is_local and any(r.derivations > 1 for r in results.values())
        for is_local in {language.is_local, False}:
            language.is_local = is_local  # so that both ways to propose spans are tried
            found = module.scan(record, background=background, longest=LONGEST, threshold=threshold)
            assert (np.diff(found.spans.ravel()) >= 0).all()
            for each in found:
                assert each.score == pytest.approx(scores[each.span]) and each.score > threshold
                assert (each.label, each.status) == (results[each.span].label, results[each.span].status)
                assert each.posterior == pytest.approx(results[each.span].posterior)
                assert each.attributes == results[each.span].attributes
            if not (is_summed and language.is_local):
                gains = {span: score - threshold for span, score in scores.items()}
                assert (found.scores - threshold).sum() == pytest.approx(best_total(gains, size))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("profile", ["regular-ambiguous", "hidden-markov", "errors"])
def test_the_best_path_is_that_of_the_heaviest_derivations(profile, seed):
    """And it is the same in one piece as in many, however little each runs up."""
    cases = (make_case(profile, seed * 100 + i) for i in range(100))
    case, module = next((c, m) for c in cases if (m := attrigram.loads(str(c.grammar))).MODEL.languages[0].is_local)
    grammar, record, reference = case.grammar, cut(case.grammar, sequence(case), 0, 5), Reference(case.grammar)
    tokens, wishes = tokens_of(grammar, record), module.ScanOptions(0, None, None, None, None)
    names = reference.names | {given.name: record[given.name] for given in grammar.givens}

    def path(record, logs, entry):
        with np.errstate(all="ignore"):
            table = module.Search(module.MODEL.languages[0], record, wishes).table
            return module.ScanViterbi(module.MODEL.languages[0], table, logs, entry).spans().T.tolist()

    gains = {}
    for a, b in combinations(range(len(tokens) + 1), 2):
        derivations = reference.derivations(tokens[a:b], 1, names)
        gains[a, b] = max([m.weigh(d).rank for m in reference.models for d in derivations], default=-math.inf) + 6 * (
            b - a
        )
    entry = [0.0] * len(grammar.classes)
    with noting(f"{grammar}\n{record}"):
        found = path(record, np.full(len(tokens), -6.0), entry)
        assert sum(gains[tuple(span)] for span in found) == pytest.approx(best_total(gains, len(tokens)))
        long = {key: value * 60 if key in ("symbols", *grammar.columns) else value for key, value in record.items()}
        rng = random.Random(seed)
        logs = np.array([rng.uniform(-8, 0) for _ in range(60 * len(tokens))])
        whole, module._RUN_UP = path(long, logs, entry), 1
        assert path(long, logs, entry) == whole
