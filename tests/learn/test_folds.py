"""Folds, and the fields that only number the records. All data are synthetic."""

import random
from collections import Counter
from itertools import accumulate

import numpy as np
import pytest

from attrigram.inference.states import Sample
from attrigram.learn.calibration import calibration_error
from attrigram.learn.folds import FOR_TESTING, NEVER, copies, dealt, in_runs, numbered, sparing
from attrigram.learn.numbering import numbers_the_records


def test_folds_are_stratified():
    classes, alone = numbered("aaaaaabbb"), np.arange(9)
    for folds in dealt(classes, alone, 3, seed=0), in_runs(classes, alone, 3):
        assert Counter(zip(classes, folds)) == {(k, fold): 2 - k for k in range(2) for fold in range(3)}
    assert list(dealt(classes, alone, 3, seed=0)) != list(dealt(classes, alone, 3, seed=1))


@pytest.mark.parametrize("policy", [dealt, in_runs])
def test_copies_share_a_fold_whatever_their_labels(policy):
    patterns, classes = np.tile(np.arange(40), 3), np.random.default_rng(0).integers(2, size=120)
    folds = policy(classes, copies(classes, patterns, FOR_TESTING), 5)
    assert (folds.reshape(3, 40) == folds[:40]).all()
    assert set(folds) == set(range(5))


def test_a_common_pattern_is_in_every_fold():
    classes, patterns = np.zeros(30, int), numbered(["usual"] * 20 + list(range(10)))
    assert set(dealt(classes, copies(classes, patterns, FOR_TESTING), 5)[:20]) == set(range(5))


def test_a_class_of_one_pattern_is_never_held_out():
    classes, patterns = numbered("aaabbb"), numbered("xxxuvw")
    originals = copies(classes, patterns, FOR_TESTING)
    assert list(sparing(classes, originals, dealt(classes, originals, 3)) == NEVER) == [True] * 3 + [False] * 3


def test_state_merging_holds_out_copies_together():
    parts = Sample.of([f"{i:b}" for i in range(20)] * 3).dealt(5, 0)
    assert (np.sort(parts, axis=0)[-1] == 3).all()


def test_the_calibration_error_is_weighted():
    assert calibration_error([(0.95, True, 3), (0.55, False, 1)]) == pytest.approx((3 * 0.05 + 0.55) / 4)
    assert calibration_error([]) is None


def fields(size):
    """A name, its values in a file that is sorted by class, and whether they only number the records."""
    chance, rows = random.Random(size), range(size)
    arrivals = list(accumulate(chance.expovariate(1 / 60) for _ in rows))
    weights = [round(chance.gauss(10 + 2 * (2 * row >= size), 1), 2) for row in rows]
    yield "x", list(rows), True
    yield "x", [-7 * row for row in rows], True
    yield "x", [row + 5000 * (2 * row >= size) for row in rows], True
    yield "x", [row // 3 for row in rows], True
    yield "x", [row / 4 for row in rows], True
    yield "x", list(accumulate(chance.randint(1, 6) for _ in rows)), True
    yield "elapsed", arrivals, True
    yield "x", [round(time) for time in arrivals], size >= 100
    yield "weight", sorted(chance.uniform(0, 9) for _ in rows), False
    yield "x", [1.7e12 + 1e3 * time + 1e9 * (2 * row >= size) for row, time in enumerate(arrivals)], True
    yield "x", [20240101 + row // 9 for row in rows], True
    yield "x", [[5 * row + step for step in range(5)] for row in rows], True
    yield "x", [f"2024-03-{1 + row // 10:02}" for row in rows], True
    yield "batch", [f"b{row // 10}" for row in rows], True
    yield "orderNo", sorted(chance.sample(range(10**6), size)), True
    yield "customer_id", chance.sample(range(10**6), size), True
    yield "weight", weights, False
    yield "weight", sorted(weights), False
    yield "weight", sorted(weights[: size // 2]) + sorted(weights[size // 2 :]), False
    yield "weight", sorted(chance.uniform(1, 2) + 2 * (2 * row >= size) for row in rows), False
    yield "reaction_time", sorted(chance.lognormvariate(0, 1) for _ in rows), False
    yield "refractive_index", sorted(chance.lognormvariate(0, 1) for _ in rows), False
    yield "age", sorted(chance.randint(18, 60) for _ in rows), False
    yield "bytes", [chance.randint(10**9, 2 * 10**9) for _ in rows], False
    yield "sensor_id", [chance.randint(1, 4) for _ in rows], False
    yield "flag", [int(2 * row >= size) for row in rows], False
    yield "time", [[0, 1, 2] for _ in rows], False
    yield "colour", ["red" if 2 * row < size else "blue" for row in rows], False


@pytest.mark.parametrize("size", [60, 200])
def test_a_running_number_or_a_time_stamp_is_told_from_a_sorted_measurement(size):
    labels = ["good"] * (size // 2) + ["bad"] * (size // 2)
    for name, values, expected in fields(size):
        assert numbers_the_records(name, [{name: value} for value in values], labels) == expected, (name, values[:4])


def test_a_running_number_is_found_after_the_file_is_shuffled():
    rows = random.Random(0).sample(range(40), 40)
    assert numbers_the_records("x", [{"x": row} for row in rows], [str(row < 20) for row in rows])
