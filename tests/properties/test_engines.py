"""One suite, replayed over every engine that accepts a grammar.

ATTRIGRAM_SEEDS is the number of seeds for each profile (`50`), or a range of them (`17-17`, `50-99`).
"""

import json
import os
from contextlib import contextmanager

import numpy as np
import pytest

import attrigram
from tests.properties.cases import make_case
from tests.properties.comparison import check_result, check_row
from tests.properties.profiles import PROFILES
from tests.properties.reference import tokens_of

ENGINES = {"finite", "dfa", "lr", "trellis", "chart", "forest"}
ROWS = 300  # smaller batches go through a plain loop instead of NumPy
DEFAULT_SEEDS = 2


def seeds():
    first, _, last = os.environ.get("ATTRIGRAM_SEEDS", str(DEFAULT_SEEDS)).partition("-")
    return range(int(first), int(last) + 1) if last else range(int(first))


@contextmanager
def noting(text):
    """Adds to whatever is raised inside, so that a crash can be reproduced as easily as a wrong answer."""
    try:
        yield
    except Exception as error:
        error.add_note(text)
        raise


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("profile", PROFILES)
def test_every_engine_agrees_with_the_reference(profile, seed):
    case = make_case(profile, seed)
    text, examples = str(case.grammar), list(zip(case.records, case.expected))
    with noting(text):
        engines = attrigram.engines(text)
        assert "forest" in engines
        assert set(engines) <= ENGINES
        for engine in engines:
            with noting(f"engine: {engine}"):
                module = attrigram.loads(text, engine=engine)
                assert list(module.CLASSES) == case.grammar.classes
                for check in (check_recognize, check_recognize_batch, check_recognize_arrays):
                    with noting(f"in: {check.__name__}"):
                        check(case.grammar, module, examples)


def test_the_default_seeds_reach_every_engine():
    texts = [str(make_case(profile, seed).grammar) for profile in PROFILES for seed in range(DEFAULT_SEEDS)]
    assert {engine for text in texts for engine in attrigram.engines(text)} == ENGINES


def check_recognize(grammar, module, examples):
    for record, expected in examples:
        with noting(f"record: {json.dumps(record)}"):
            try:
                result = module.recognize(**record)
            except ValueError:
                if expected.status != "invalid":
                    raise
            else:
                check_result(grammar, len(tokens_of(grammar, record)), expected, result)


def check_recognize_batch(grammar, module, examples):
    rows = repeated(examples)
    with noting(f"records: {json.dumps([record for record, _ in examples])}"):
        batch = module.recognize_batch([record for record, _ in rows])
    check_batch(grammar, batch, rows, len(examples))


def check_recognize_arrays(grammar, module, examples):
    symbols = list(module.SYMBOLS)
    # A symbol that the grammar does not name has no code.
    examples = [example for example in examples if set(example[0].get("symbols", ())) <= set(symbols)]
    if not examples:
        return
    rows = repeated(examples)
    patterns = [tokens_of(grammar, record) for record, _ in rows]
    tokens = [token for pattern in patterns for token in pattern]
    offsets = np.cumsum([0, *map(len, patterns)])
    codes = np.array([symbols.index(each["symbol"]) for each in tokens], int) if "symbols" in rows[0][0] else None
    columns = {name: column([each[name] for each in tokens], a.size) for name, a in grammar.columns.items()}
    columns |= {given.name: column([record[given.name] for record, _ in rows], None) for given in grammar.givens}
    with noting(f"records: {json.dumps([record for record, _ in examples])}"):
        batch = module.recognize_arrays(codes, offsets, **columns)
    check_batch(grammar, batch, rows, len(examples))


def repeated(examples):
    return examples * (ROWS // len(examples) + 1)


def column(values, size):
    if size is None:
        return np.array(values, float)
    return np.array([value or [None] * size for value in values], float).reshape(-1, size)


def check_batch(grammar, batch, rows, distinct):
    assert batch.log_likelihood.shape == batch.posterior.shape == (len(rows), len(grammar.classes))
    for row, (record, expected) in enumerate(rows):
        with noting(f"row {row}: {json.dumps(record)}"):
            check_row(grammar.classes, expected, batch, row)
            if row >= len(rows) - distinct:
                check_result(grammar, len(tokens_of(grammar, record)), expected, batch[row])
