"""`strokes`, `signal` and `runs`."""

import math
from itertools import groupby

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import attrigram
from attrigram_templates.runtime.front.levels import Level
from attrigram_templates.runtime.front.runs import Runs
from tests.front_ends.drawings import digit, heartbeat
from tests.front_ends.helpers import last_level, string_of

PEN = """
grammar pen
input strokes(samples=10, smooth=0.7, stretch=0.5, upright=1)
given aspect, weight = 0
terminal s(pos[2], dir[2], pen, optional pressure) = any
rule S -> s+
class wide { s.(pos, dir, pen) ~ normal(mean=[0, 0, 1, 0, 1], sd=[1, 1, 1, 1, 1]); aspect ~ normal(1, 1) }
class tall { s.(pos, dir, pen) ~ normal(mean=[0, 0, 0, 1, 1], sd=[1, 1, 1, 1, 1]); aspect ~ normal(0, 1) }
"""
WAVE = """
grammar wave
input signal(smooth=1, step=2, normalize=sd) -> runs(slope, cuts=[-0.1, 0.1], names=["fall", "flat", "rise"])
given rr_before
terminal slant(length) = "rise" | "fall"
terminal flat
rule S -> (slant | flat)+
class narrow { slant.length ~ normal(4, 2); rr_before ~ normal(0.8, 0.1) }
class wide { slant.length ~ normal(12, 4); rr_before ~ normal(0.5, 0.1) }
"""


def test_strokes_are_resampled_evenly_with_the_pen_up_between_them():
    level = last_level("strokes(samples=9)", strokes=[[[10, 10], [11, 10], [16, 10]], [[16, 14], [10, 14]]])
    assert level.points == pytest.approx(
        np.array([[10, 10], [12, 10], [14, 10], [16, 10], [16, 12], [16, 14], [14, 14], [12, 14], [10, 14]])
    )
    assert level.columns["pos"] == pytest.approx((level.points - (13, 12)) / 6)
    assert level.columns["pen"].tolist() == [1, 1, 1, 1, 0, 1, 1, 1, 1]
    assert level.columns["dir"][[0, 4, 8]] == pytest.approx(np.array([[1, 0], [0, 1], [-1, 0]]))
    assert level.columns["curvature"] @ level.columns["step"] == pytest.approx(math.pi)
    assert (level.givens["stroke_count"][0], level.givens["aspect"][0]) == (2, 1.5)


def test_a_token_for_each_stroke_and_a_dot_among_them():
    level = last_level("strokes(samples=3, per=stroke, normalize=False)", strokes=[[[0, 2], [0, 6]], [], [[0, 0, 9]]])
    assert level.columns["path"] == pytest.approx(np.array([[0, 2, 0, 4, 0, 6], [0] * 6]))
    assert level.columns["length"].tolist() == [4, 0]


def test_stretch_and_upright_undo_width_and_slant():
    square = np.array([[[0, 0], [0, 10], [10, 10], [10, 0]]])
    plain = last_level("strokes()", strokes=square).columns["pos"]
    bent = last_level("strokes(stretch=1, upright=1)", strokes=square @ [[0.4, 0], [0.3, 1]]).columns["pos"]
    assert bent == pytest.approx(plain)


def test_a_signal_is_smoothed_and_then_thinned():
    signal = heartbeat("N")["signal"]
    level = last_level("signal(rate=180, smooth=2, step=3)", signal=signal)
    expected = gaussian_filter1d(signal, 2, mode="nearest", truncate=3)[::3]
    assert level.columns["value"] == pytest.approx(expected)
    assert level.columns["slope"] == pytest.approx(np.gradient(expected, 3 / 180))
    assert level.columns["time"] == pytest.approx(np.arange(42) / 60)
    assert level.givens["duration"][0] == 0.7


@pytest.mark.parametrize(("how", "values"), [("mean", [-2, 2]), ("sd", [-1, 1]), ("peak", [-1, 1])])
def test_a_signal_is_normalized_and_a_constant_one_stays_flat(how, values):
    assert last_level(f"signal(normalize={how})", signal=[3, 7]).columns["value"].tolist() == values
    assert last_level(f"signal(normalize={how})", signal=[0.1] * 7).columns["value"] == pytest.approx(0)


def test_what_a_run_has():
    level = last_level('signal(rate=2) -> runs(value, [0], names="du")', signal=[1, 3, 2, -1, -4])
    assert string_of(level) == "ud"
    assert {name: column.tolist() for name, column in level.columns.items()} == {
        "length": [1.5, 1],
        "step": [1.5, 1],
        "pos": [[0.5, 3], [2, -4]],
        "turn": [3, -2.5],
        "mean": [2, -2.5],
        "extreme": [3, -4],
        "start": [[0, 1], [1.5, -1]],
        "end": [[1, 2], [2, -4]],
        "peak": [[0.5, 3], [2, -4]],
    }


def test_runs_of_runs_keep_their_points():
    steps = 'signal() -> runs(value, [0]) -> runs(length, [1.5], names="sl")'
    level = last_level(steps, signal=[1, -1, 1, -1, -1, -1, 1, 1])
    assert (string_of(level), level.bounds.tolist()) == ("sl", [0, 3, 8])


def plain_runs(codes, shortest, is_closed):
    """The name that each token ends up with: that of the nearest run that is long enough, the later on a tie."""
    copies = codes * (5 if is_closed else 1)
    lengths = [min(len(run), len(codes)) for _, group in groupby(copies) for run in [list(group)] for _ in run]
    kept = [i for i, length in enumerate(lengths) if length >= min(shortest, max(lengths))]
    first = 2 * len(codes) * is_closed
    return [copies[min(kept, key=lambda j: (abs(i - j), -j))] for i in range(first, first + len(codes))]


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize("shortest", [1, 2, 4])
def test_runs_in_a_batch_agree_with_a_plain_loop(shortest, is_closed):
    rng = np.random.default_rng(shortest)
    patterns = [rng.integers(0, 3, size).repeat(rng.integers(1, 4, size)).tolist() for size in rng.integers(1, 8, 300)]
    values, offsets = np.concatenate(patterns) * 1.0, np.cumsum([0, *map(len, patterns)])
    below = Level(offsets, {"x": values}, {}, None, is_closed)
    level = Runs("x", (0.5, 1.5), tuple("abc"), shortest).level(below, ())
    assert sorted(level.members) == list(range(len(values)))
    names = level.codes.repeat(np.diff(level.bounds))[np.argsort(level.members)]
    for i, pattern in enumerate(patterns):
        assert names[offsets[i] : offsets[i + 1]].tolist() == plain_runs(pattern, shortest, is_closed)
        codes = level.codes[level.offsets[i] : level.offsets[i + 1]].tolist()
        assert all(a != b for a, b in zip(codes, codes[1:] + codes[: is_closed and len(codes) > 1]))


BAD_STROKES = [
    ([[[3, 4]]], "only one point"),
    ([[[3, 4], [3, 4]]], "no size"),
    ([], "no points"),
    ([[3, 4], [5, 6]], "stroke 1 must be a list of [x, y] points"),
    ([[[0, 0], [1, 1]], [[0, 0], [1, math.nan]]], "point 2 of stroke 2 has NaN"),
    ([[[0, 0], ["1", 1]]], "stroke 1 must be"),
    ([[[0, 0], [1e300, 1]]], "too large"),
    ("12", "must be a list of strokes"),
    (None, "`strokes` is missing"),
]
BAD_SIGNALS = [
    ([math.nan, None], "every sample of `signal` is NaN or null"),
    ([math.inf], "too large"),
    ([10**400], "must be a list"),
    ([], "one or more"),
    ([[1, 2], [3, 4]], "has 2 channels"),
    (["1"], "must be a list"),
]
CASES = {
    "strokes": (PEN, [{"strokes": digit(d, i)} for i in range(3) for d in "0147"], BAD_STROKES),
    "signal": (
        WAVE,
        [heartbeat(k, i) for i in range(3) for k in "NV"] + [{"signal": [1], "rr_before": 1}],
        BAD_SIGNALS,
    ),
}


@pytest.mark.parametrize("key", CASES)
def test_a_batch_agrees_with_single_calls_on_every_engine_and_a_bad_record_costs_only_itself(key):
    text, good, bad = CASES[key]
    records = [*good[:2], *({key: value, "rr_before": 1} for value, _ in bad), "no record", *good[2:]]
    expected = [attrigram.loads(text, engine="forest").recognize(**record) for record in good]
    for engine in attrigram.engines(text):
        batch = attrigram.loads(text, engine=engine).recognize_batch(records * 10)
        results = batch[: len(records)]
        for result, (_, cause) in zip(results[2:], bad):
            assert result.status == "invalid"
            assert cause in result.message
        for result, alone in zip([result for result in results if result.status != "invalid"], expected, strict=True):
            assert result.log_likelihood == pytest.approx(alone.log_likelihood)
            assert result.tree.to_dict() == alone.tree.to_dict()


def test_records_with_tokens_or_a_malformed_given_may_stand_among_raw_ones():
    module, beat = attrigram.loads(WAVE), heartbeat("N")
    listed = {"symbols": "rise flat", "length": [4, 1], "rr_before": 0.8, "signal": "ignored"}
    for odd, status in (
        (listed, "accepted"),
        (beat | {"rr_before": "x"}, "invalid"),
        (beat | {"rr_before": None}, "invalid"),
    ):
        assert [result.status for result in module.recognize_batch([beat, odd])] == ["accepted", status]
