"""Grammars that release 0.1.0 fitted or inferred from synthetic data give the results that are stored beside them."""

import json
from pathlib import Path

import pytest

import attrigram


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*/*.jsonl")), ids=lambda path: path.stem)
def test_the_scores_and_trees_are_the_same(path):
    module = attrigram.load(path.with_suffix(".asg"))
    for expected in map(json.loads, path.read_text().splitlines()):
        result = module.recognize(**expected["record"])
        assert result.label == expected["label"]
        assert result.log_likelihood == pytest.approx(expected["log_likelihood"], rel=1e-12)
        assert [node.name for node in result.tree.walk()] == expected["tree"]
