"""The kanji grammar, fitted to one synthetic template a class."""

import json
import random

import pytest

import attrigram
from tests.terminal import ROOT

SAMPLES = ROOT / "grammars" / "samples" / "kanji.jsonl"
TEMPLATES = {each["label"]: each["strokes"] for each in map(json.loads, SAMPLES.read_text("utf-8").splitlines())}


@pytest.fixture(scope="module")
def kanji():
    return attrigram.loads(attrigram.fit(ROOT / "grammars" / "kanji.asg", SAMPLES).text)


@pytest.mark.parametrize("label", TEMPLATES)
def test_a_shaky_hand_at_another_place_and_size(kanji, label):
    chance = random.Random(0)
    strokes = [[[3 * x + chance.gauss(40, 6), 2 * y + chance.gauss(-9, 4)] for x, y in s] for s in TEMPLATES[label]]
    result = kanji.recognize(strokes=strokes)
    assert (result.label, list(result.edits)) == (label, [])


def test_a_missing_stroke_is_a_deletion(kanji):
    first, second, _, last = TEMPLATES["tree"]
    result = kanji.recognize(strokes=[first, second, last])
    assert result.label == "tree"
    assert [(edit["edit"], edit["expected"]) for edit in result.edits] == [("delete", "stroke[2]")]


def test_an_extra_stroke_is_an_insertion(kanji):
    result = kanji.recognize(strokes=[*TEMPLATES["king"], [[68, 62], [78, 74]]])
    assert result.label == "king"
    assert [(edit["edit"], edit["position"]) for edit in result.edits] == [("insert", 4)]


def test_a_long_template_is_learned_stroke_for_stroke():
    chance = random.Random(0)
    templates = [
        {"label": str(k), "strokes": [[[chance.gauss(0, 1), chance.gauss(0, 1)] for _ in "ab"] for _ in range(20)]}
        for k in range(3)
    ]
    module = attrigram.loads(attrigram.fit(ROOT / "grammars" / "kanji.asg", templates).text)
    assert not any(result.edits for result in module.recognize_batch(templates))
