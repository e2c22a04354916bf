"""Standalone modules for the tests of features."""

import math

import pytest

from attrigram.diagnostics import GrammarError, Source
from attrigram.modules.loading import execute
from attrigram.pipeline import compile_sources


def text_of(grammar, engine=None):
    return compile_sources([Source("g.asg", f"grammar g\n{grammar}\n")], engine=engine).text


def module_of(grammar, engine=None):
    return execute(text_of(grammar, engine))


def errors_of(grammar):
    with pytest.raises(GrammarError) as caught:
        text_of(grammar)
    return caught.value.diagnostics


def leaves(result, name):
    assert result.tree, result.message
    return [node.attributes.get(name) for node in result.tree.walk() if not node.children]


def close(left, right):
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(close(left[key], right[key]) for key in left)
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-9, abs_tol=1e-9)
    return left == right


def assert_batch_agrees(module, records, convert=list):
    """A batch large enough for NumPy gives what each record does alone."""
    alone = [module.MODEL.answer(record) for record in records]
    batch = module.recognize_batch(convert(records * (120 // len(records) + 1)))
    for i, one in enumerate(alone * 2):
        assert close(batch[i].to_dict() | {"id": "1"}, one.to_dict()), (records[i % len(records)], batch[i], one)
        assert batch.log_likelihood[i].tolist() == pytest.approx(one.scores)
    return batch
