"""Signals with several channels, with lost samples, and with a rate of their own."""

import numpy as np
import pytest

import attrigram
from tests.terminal import jsonl, run, write

BEATS = """grammar beats
input signal({options}) -> runs({of}, cuts=[0.5], names=["low", "high"]{more})
terminal high(length, mean)
rule Beat(width, height) -> {rule} {{ width = high.length; height = high.mean }}
class beat {{ width ~ normal(5, 2) }}
"""
SAMPLES = """grammar samples
input signal({options})
terminal s({attributes}) = any
rule S(total) -> xs:s+ {{ total = {total} }}
"""


def load(tmp_path, text):
    return attrigram.load(write(tmp_path / "g.asg", text))


def beats(tmp_path, options="", of="value", more="", rule="high"):
    return load(tmp_path, BEATS.format(options=options, of=of, more=more, rule=rule))


def recording(*lost):
    """Ten beats, at 10 to 15, 30 to 35 and so on."""
    return [None if i in lost else float(10 <= i % 20 < 15) for i in range(200)]


def test_each_channel_is_what_it_would_be_alone(tmp_path):
    options = 'smooth=1.5, step=2, normalize="sd"'
    signal = np.random.default_rng(0).normal(size=(30, 3)) * [1, 10, 100]
    one = load(tmp_path, SAMPLES.format(options=options, attributes="slope", total="max(xs.slope)"))
    wanted = one.recognize(signal=signal[:, 1]).attributes["total"]
    for attributes, total in ("slope2", "max(xs.slope2)"), ("slope[3]", "max(xs.slope)[1]"):
        three = load(tmp_path, SAMPLES.format(options=f"{options}, channels=3", attributes=attributes, total=total))
        records = [{"signal": signal}, {"signal": signal.T}, {"signal": signal.tolist()}]
        assert [each.attributes["total"] for each in three.recognize_batch(records)] == pytest.approx([wanted] * 3)
    with pytest.raises(ValueError, match="has 2 channels, but the grammar reads 3"):
        three.recognize(signal=signal[:, :2])


def test_a_lost_sample_is_a_missing_value(tmp_path):
    signal = [1, 1, None, 3, 3]
    strict = load(tmp_path, SAMPLES.format(options="smooth=2", attributes="value", total="sum(xs.value)"))
    assert [each.message for each in strict.recognize_batch([{"signal": signal}] * 2)] == [
        "token 3: `value` is missing"
    ] * 2
    options = 'smooth=2, normalize="sd"'
    filled = load(tmp_path, SAMPLES.format(options=options, attributes="value = 10", total="sum(xs.value)"))
    assert filled.recognize(signal=signal).attributes["total"] == pytest.approx(10)


def test_a_gap_is_a_run_unless_it_is_short(tmp_path):
    signal = [2, 2, 2, None, 2, 2]
    assert beats(tmp_path).recognize(signal=signal).status == "no_parse"
    assert beats(tmp_path, rule='"?" high').recognize(signal=signal[3:]).attributes["width"] == 2
    assert beats(tmp_path, more=", shortest=2").recognize(signal=signal).attributes == {"width": 6, "height": 2}


@pytest.mark.parametrize("rule", ["high", '"low" high "low"'])
@pytest.mark.parametrize(("lost", "missed"), [((0, 20, 21), []), ((32,), [1]), ((30, 74), [1, 3])])
def test_a_gap_costs_a_scan_only_its_occurrence(tmp_path, rule, lost, missed):
    found = beats(tmp_path, rule=rule).scan(signal=recording(*lost), threshold=-5)
    assert [sum(each.span) // 40 for each in found] == [i for i in range(10) if i not in missed]
    assert {each.attributes["width"] for each in found} == {5}


def test_a_scan_of_samples_or_windows_passes_over_gaps(tmp_path):
    text = """grammar g
input signal(channels=2)
terminal s(value2) = any
rule S -> s s s s s
class beat { s.value2 ~ normal(1, 0.1) }
"""
    signal = [[None if i % 2 else 0, value] for i, value in enumerate(recording(3, 32))]
    wanted = [(start, start + 5) for start in range(10, 200, 20) if start != 30]
    for options in {}, {"longest": 5, "stride": 1}:
        assert [each.span for each in load(tmp_path, text).scan(signal=signal, **options)] == wanted


def test_another_rate_is_refused(tmp_path):
    model = beats(tmp_path, "rate=10")
    records = [{"signal": [1, 1], "Rate": rate} for rate in (10, None, 20)]
    assert [each.status for each in model.recognize_batch(records)] == ["accepted", "accepted", "invalid"]
    with pytest.raises(ValueError, match="`rate` is 20, but the grammar's is 10"):
        model.scan(signal=recording(), rate=20)
    own = load(tmp_path, SAMPLES.format(options="", attributes="value", total="count(xs) / rate") + "given rate\n")
    assert own.recognize(signal=[1, 1], rate=20).attributes["total"] == 0.1


def test_tokens_and_pictures_have_no_nan(tmp_path):
    beats(tmp_path, "channels=2", "value2")
    data = write(tmp_path / "d.jsonl", jsonl({"signal": [[0, value] for value in recording(32)]}))
    (record,) = run("tokens", tmp_path / "g.asg", data).records
    assert record["symbols"][3:6] == ["high", "?", "high"]
    assert record["mean"][3:6] == [1, None, 1]
    assert run("tokens", tmp_path / "g.asg", data, "-o", tmp_path / "t.svg").status == 0
    assert "nan" not in (tmp_path / "t.svg").read_text()
