"""`infer` on annotated records."""

import itertools
import random
import re

import numpy as np
import pytest

import attrigram
from attrigram.files import UserError
from attrigram.inference.tagging.chains import weighted_grammar
from attrigram.inference.tagging.lattice import Lockstep, Pieces, best_paths, expected
from attrigram.inference.tagging.reading import read_annotated
from attrigram.inference.tagging.states import States
from attrigram.inference.tagging.training import Tagger
from attrigram.inference.tagging.writing import grammar_text
from attrigram.learn.span_scores import SpanScores
from tests.inference.annotated import addresses, heartbeats, joined
from tests.terminal import ROOT


def f1_of(module, records, tolerance=0):
    scores = SpanScores(tolerance)
    for record, result in zip(records, module.recognize_batch(records)):
        found = [(span.start, span.end, span.label) for span in result.spans]
        scores.add([tuple(span.values()) for span in record["spans"]], found, False)
    return scores.overall.f1


def quickly(records):
    inferred = attrigram.infer(records, budget=0.3)
    return inferred, attrigram.loads(inferred.text)


def test_the_lattice_agrees_with_listing_every_path():
    chance = np.random.default_rng(0)
    lengths = np.array([2, 4, 1])
    whole = np.ones(3, bool)
    batch = Lockstep(Pieces(np.array([0, 2, 6]), lengths, whole, whole))
    scores = chance.normal(size=(7, 3))
    links = chance.normal(size=(4, 4))
    allowed = (chance.random((7, 3)) < 0.5) | np.eye(3, dtype=bool)[chance.integers(3, size=7)]
    cells, counts, total, best = np.zeros((7, 3)), np.zeros((4, 4)), 0, []
    for tokens in np.split(np.arange(7), [2, 6]):
        paths = np.array(list(itertools.product(range(3), repeat=len(tokens))))
        walks = np.pad(paths, ((0, 0), (1, 1)), constant_values=3)
        weights = np.exp(scores[tokens, paths].sum(axis=1) + links[walks[:, :-1], walks[:, 1:]].sum(axis=1))
        agreeing = weights * allowed[tokens, paths].all(axis=1)
        shares = (agreeing / agreeing.sum() - weights / weights.sum())[:, None]
        np.add.at(cells, (tokens, paths), shares)
        np.add.at(counts, (walks[:, :-1], walks[:, 1:]), shares)
        total += np.log(agreeing.sum() / weights.sum())
        best.append(paths[weights.argmax()].tolist())
    found = expected(batch, scores[batch.tokens], np.exp(links), allowed[batch.tokens])
    assert np.allclose(found.cells, cells[batch.tokens]) and np.allclose(found.links, counts)
    assert found.log_likelihood == pytest.approx(total)
    assert [path.tolist() for path in best_paths(batch, scores[batch.tokens], links)] == best


def payments(count):
    """Tokens with an id and a number, both sometimes missing. Each record has one span, which is often misplaced."""
    chance = random.Random(0)
    records = []
    for _ in range(count):
        place = chance.randrange(4)
        high = place if chance.random() < 0.7 else 0
        record = {"symbols": chance.choices("ab", k=4), "spans": [{"start": place, "end": place + 1, "label": "due"}]}
        record["euros"] = [chance.choice([None, *[chance.gauss(9 * (i == high), 3)] * 5]) for i in range(4)]
        record["user"] = [chance.choice([None, "x", "y" if i == high else "z"]) for i in range(4)]
        records.append(record)
    return records


def test_the_written_probabilities_keep_the_conditional_distribution():
    records = payments(60)
    reading = read_annotated(records)
    tagger = Tagger(reading.corpus, States(reading.corpus.examples, False, reading.features.taken), np.arange(60))
    tagger.train(0, 0.001, lambda share: None)
    module = attrigram.loads(grammar_text(weighted_grammar(tagger), reading, []))
    compared = 0
    for row, record in enumerate(records[:12]):
        result = module.recognize(**{key: record[key] for key in ("symbols", "euros", "user")})
        true = [(span["start"], span["end"]) for span in record["spans"]]
        (parse,) = [each for each in result.parses(16) if [(span.start, span.end) for span in each.spans] == true]
        (log,) = tagger.log_likelihoods(np.array([row]), np.ones(1))
        assert parse.probability == pytest.approx(np.exp(log), rel=0.02)
        compared += 0.05 < parse.probability < 0.95
    assert compared > 3


def test_text_with_bare_partial_and_bad_records():
    records = addresses(60)
    records[0] = joined([("7", "Number"), (" ", ""), ("Zzyzx Road", "Street")])
    records[1] = {"text": records[1]["text"]}
    records[2] |= {"spans": records[2]["spans"][:1], "partial": True}
    records[3]["spans"][0]["end"] = 500
    records[4]["spans"][0]["end"] = records[4]["spans"][1]["end"] - 1
    inferred, module = quickly([*records, records[0]])
    assert [each.id for each in inferred.skipped] == ["synthetic-4", "synthetic-5"]
    assert "out of range" in inferred.skipped[0].message
    assert re.search(r"span F1 [\d.]+% on \d+ held-out examples", inferred.summary())
    assert "no `spans` or `tags`: 1 record" in inferred.summary() and "`word`" in inferred.summary()
    assert "zzyzx" not in inferred.text and '"road"' in inferred.text
    assert module.ENGINES == {"inferred": "trellis"}
    assert f1_of(module, addresses(40, seed=1)) > 0.9
    assert module.recognize(text="").spans == []


def test_tags_whose_labels_are_no_names():
    chance = random.Random(0)
    kinds = [chance.choices(["if", "NP-SBJ", "word", "O"], k=5) for _ in range(30)]
    records = [
        {"symbols": ["w"] * 5, "kind": own, "tags": [f"B-{k}".replace("B-O", "O") for k in own]} for own in kinds
    ]
    _, module = quickly(records)
    spans = module.recognize(["w"] * 4, kind=["word", "O", "NP-SBJ", "if"]).spans
    assert [(span.start, span.label) for span in spans] == [(0, "word"), (2, "NP-SBJ"), (3, "if")]


def test_one_word_alone_is_one_token():
    _, module = quickly([{"symbols": "to Rome", "tags": "O CITY"}, {"symbols": "Rome", "tags": "CITY"}] * 3)
    assert module.recognize("Rome").fields == {"CITY": ["Rome"]}


def test_a_signal_of_two_channels_with_lost_samples():
    def two_channels(records):
        noise = np.random.default_rng(0).normal
        return [each | {"signal": [[noise(), value] for value in each["signal"]]} for each in records]

    records = two_channels(heartbeats(4, beats=2))
    records[0]["signal"][50] = [None, None]
    inferred, module = quickly(records)
    assert "input signal(rate=250, channels=2)" in inferred.text
    new = two_channels(heartbeats(2, seed=1))
    new[0]["signal"][90] = [0.0, None]
    assert f1_of(module, new, tolerance=10) > 0.85
    assert module.recognize(signal=np.array(new[1]["signal"]) * 1000).status == "rejected"


def sums(count, seed):
    chance = random.Random(seed)

    def term(start, depth):
        if not depth or chance.random() < 0.4:
            return [str(chance.randrange(100))], [{"start": start, "end": start + 1, "label": "Number"}]
        left, left_spans = term(start + 1, depth - 1)
        right, right_spans = term(start + len(left) + 2, depth - 1)
        symbols = ["(", *left, "+", *right, ")"]
        return symbols, [{"start": start, "end": start + len(symbols), "label": "Sum"}, *left_spans, *right_spans]

    return [dict(zip(["symbols", "spans"], term(0, 2 + seed))) for _ in range(count)]


def test_nested_spans_give_a_treebank_grammar():
    inferred, module = quickly(sums(40, 0))
    assert "treebank" in inferred.summary() and "span F1 100.0%" in inferred.summary()
    assert f1_of(module, sums(10, 1)) == 1
    assert module.recognize(") ) +").status == "accepted"


def test_the_written_address_grammar_learns_from_its_samples():
    fitted = attrigram.fit(ROOT / "grammars" / "addresses.asg", ROOT / "grammars" / "samples" / "addresses.jsonl")
    assert f1_of(attrigram.loads(fitted.text), addresses(40, seed=1)) > 0.9


def test_tags_beside_classes_stay_an_attribute():
    records = [{"label": label, "symbols": "a b", "tags": [label, "z"]} for label in "xy" * 10]
    assert "parts" not in attrigram.infer(records, budget=1).text


@pytest.mark.parametrize(
    ("record", "message"),
    [({"text": "a b", "spans": []}, "no record has a span"), ({"points": [[0, 0]], "spans": []}, "not from `points`")],
)
def test_what_cannot_be_learned_from(record, message):
    with pytest.raises(UserError, match=message):
        attrigram.infer([record])
