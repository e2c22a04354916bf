"""`feature` statements, in one pattern, in batches, in streams and in scans."""

import math

import numpy as np
import pyarrow as pa
import pytest
from scipy.ndimage import gaussian_filter1d

from tests.features.helpers import assert_batch_agrees, errors_of, leaves, module_of

WAITS = """
given pace = 1
feature symbol = lower(symbol)
feature wait = (at - before(at, default=at)) * pace
feature paid = amount if symbol == "pay" else 0
feature last: id = before(symbol, 2, default="none")
terminal pay(wait, paid, last: id), ask(wait, optional amount)
rule S(total) -> es:(pay | ask)+ { total = sum(es.wait) }
class quick { pay.wait ~ normal(1, 1); pay.paid ~ normal(5, 2); pay.last ~ categorical({"none": 0.8}, other=0.1) }
class slow { pay.wait ~ normal(9, 4); pay.paid ~ normal(6, 2); pay.last ~ categorical({"ask": 0.8}, other=0.1) }
"""
RECORDS = [
    {"symbols": ["Ask", "PAY", "pay"], "at": [1, 3, 10], "amount": [None, 4, 6.5]},
    {"symbols": ["pay"], "at": [7], "amount": [2], "pace": 2},
    {"symbols": ["ask", "pay"], "at": [0, 4], "amount": [1, 2], "pace": 3},
    {"symbols": ["ask", "pay"], "at": [0, None], "amount": [1, 2]},
    {"symbols": ["ask", "other"], "at": [0, 1], "amount": [1, 2]},
    {"symbols": ["ask", "pay"], "at": [0, math.inf], "amount": [1, 2]},
    {"symbols": [], "at": [], "amount": []},
]


def values_of(feature, kind="", **record):
    declared = "".join(f", optional {name}" for name in record if name != "symbols")
    module = module_of(f"feature f{kind} = {feature}\nterminal t(optional f{kind}{declared}) = any\nrule S -> t+")
    return leaves(module.recognize(**record), "f")


@pytest.mark.parametrize("engine", ["dfa", "lr", "trellis", "forest"])
def test_features_are_scored_in_every_engine(engine):
    module = module_of(WAITS, engine)
    result = module.recognize(**RECORDS[0])
    assert leaves(result, "wait") == [0, 2, 7]
    assert leaves(result, "last") == [None, "none", "ask"]
    normal = lambda x, mean, sd: -(((x - mean) / sd) ** 2) / 2 - math.log(sd * math.sqrt(2 * math.pi))  # noqa: E731
    tokens = normal(2, 1, 1) + normal(7, 1, 1) + normal(4, 5, 2) + normal(6.5, 5, 2) + math.log(0.8 * 0.1)
    assert result.log_likelihood["quick"] == pytest.approx(tokens + 6 * math.log(0.5))
    assert_batch_agrees(module, RECORDS)


def test_tables_and_arrays_bring_only_the_inputs():
    module = module_of(WAITS)
    assert_batch_agrees(module, [{"pace": None} | each for each in RECORDS], pa.Table.from_pylist)
    assert_batch_agrees(module, [*RECORDS, {"symbols": ["pay"], "at": ["x"]}])
    codes = [module.SYMBOLS.index("ask"), module.SYMBOLS.index("pay"), -1]
    batch = module.recognize_arrays(codes, [0, 2, 3], at=[0, 4, 1], amount=[1, 2, 3], pace=[3, 1])
    assert batch[0].log_likelihood == pytest.approx(module.recognize(**RECORDS[2]).log_likelihood)
    assert batch[1].status == "invalid"


def test_a_missing_input_is_named():
    with pytest.raises(ValueError, match="token 1: the feature `wait` is undefined, since `at` is missing"):
        module_of(WAITS).recognize("ask")


@pytest.mark.parametrize(
    ("feature", "kind", "expected"),
    [
        ("shape(symbol)", ": id", ["Xxd", "d.d", "x"]),
        ("lower(symbol)[-3:] + upper(symbol[0])", ": id", ["b12A", "3.53", "éÉ"]),
        ("len(symbol)", ": id", [4, 3, 1]),
        ("number(symbol)", "", [None, 3.5, None]),
        (r"matches(symbol, /[\d.#]+/)", "", [0, 1, 0]),
        ('"b1" in symbol', "", [1, 0, 0]),
        ('after(shape(symbol), default="end")', ": id", ["d.d", "x", "end"]),
        ("before(len(symbol), n=2, default=0) + 1", ": id", [1, 1, 5]),
        ("x - first(x)", "", [0, None, 2]),
        ("after(x, 5)", "", [None] * 3),
        ("before([x, 2 * x], default=[0, 0])", "[2]", [[0, 0], [1, 2], None]),
    ],
)
def test_the_functions(feature, kind, expected):
    assert values_of(feature, kind, symbols=["Ab12", "3.5", "e\u0301"], x=[1, None, 3]) == expected


def test_windows_are_gaussian():
    x = np.random.default_rng(0).normal(size=60) + 1e9
    rise = x - 1e9
    inner = slice(9, -9)
    smooth = gaussian_filter1d(rise, 2)
    assert np.allclose(np.subtract(values_of("smooth(x, 2)", x=x), 1e9)[inner], smooth[inner], atol=1e-6)
    assert np.allclose(values_of("slope(x, 2)", x=x)[inner], gaussian_filter1d(rise, 2, order=1)[inner], atol=1e-3)
    assert np.allclose(values_of("spread(x, 2)", x=x)[inner], np.sqrt(gaussian_filter1d(rise**2, 2) - smooth**2)[inner])
    assert values_of("slope(x, 3)", x=[0, 2, None, 6, 8]) == pytest.approx([2, 2, None, 2, 2])


def test_windows_and_neighbours_stay_inside_their_pattern():
    module = module_of("""
        feature a = slope(x, 3) + smooth(after(x, 2, default=x), 1) + spread(x, 40)
        feature symbol = "up" if a > 1 else "down"
        terminal up(a), down
        rule S -> (up | down)*
        shared { up.a ~ normal(0, 1) }""")
    rng = np.random.default_rng(1)
    assert_batch_agrees(module, [{"x": rng.normal(size=size).tolist()} for size in (0, 1, 2, 5, 30, 0, 400)])


def test_a_wide_window_and_many_blocks():
    module = module_of("feature f = smooth(x, 50)\nterminal t(f) = any\nrule S -> t+\nshared { t.f ~ normal(0, 1) }")
    x = np.random.default_rng(3).normal(size=(150, 500))
    smooth = gaussian_filter1d(x, 50, mode="constant") / gaussian_filter1d(np.ones(500), 50, mode="constant")
    batch = module.recognize_arrays(None, np.arange(151) * 500, x=x.ravel())
    assert np.allclose(batch.tables[0].columns["f"], smooth.ravel())


def test_features_read_a_front_end_and_measures_read_features():
    module = module_of("""
        input signal(rate=2)
        feature steep = slope(value, 1)
        measure top = max(steep)
        terminal t(steep) = any
        rule S(most) -> t+ { most = top }
        shared { t.steep ~ normal(0, 1) }""")
    assert module.recognize(signal=[0, 3, 6]).attributes == {"most": pytest.approx(3)}
    assert_batch_agrees(module, [{"signal": [0, 3, 6]}, {"signal": [1, 0, 0, 5]}, {"value": [1, 2]}, {}])


def test_a_stream_works_out_what_looks_back():
    module = module_of(WAITS)
    stream = module.stream(pace=2)
    record = RECORDS[0]
    for symbol, at, amount in zip(*record.values()):
        stream.push(symbol, at=at, amount=amount)
    whole = module.recognize(**record, pace=2)
    assert stream.copy().result() == whole
    assert stream.posterior == pytest.approx(whole.posterior)
    with pytest.raises(ValueError, match="token 4: the feature `wait`"):
        stream.push("ask")
    with pytest.raises(ValueError, match="`f`, which looks at later tokens"):
        module_of("feature f = smooth(x, 1)\nterminal t(f)\nrule S -> t+").stream()


def test_a_scan_sees_the_features_of_the_whole_sequence():
    module = module_of("""
        feature rise = x - before(x, default=x)
        terminal jump(rise) = any
        rule S(height) -> a:jump b:jump { height = a.rise + b.rise }
        shared { jump.rise ~ normal(10, 1) }""")
    x = np.random.default_rng(2).normal(size=200) / 10
    x[50:] += 10
    x[51:] += 10
    (found,) = module.scan(x=x)
    assert found.span == (50, 52)
    assert found.attributes["height"] == pytest.approx(x[51] - x[49])


def test_the_new_words_are_not_reserved():
    module = module_of("""
```python
def lower(x):
    return x + 1
```
        terminal feature(time, text, before)
        rule S(v) -> feature { v = lower(feature.time) / 2 / feature.text }""")
    assert module.recognize("feature", time=[3], text=[1], before=[0]).attributes == {"v": 2}


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("feature x = x + 1\nterminal t(x)", "undefined-name"),
        ("feature f = amuont\nterminal t(f, amount)", "undefined-name"),
        ("feature f = lower(symbol)\nterminal t(f)", "wrong-type"),
        ('feature f = before(x, default="a")\nterminal t(f)', "wrong-type"),
        ("feature f = smooth(x)\nterminal t(f)", "bad-call"),
        ("feature f = before(x, 0)\nterminal t(f)", "out-of-range"),
        ("feature f = 1\nfeature f = 2\nterminal t(f)", "duplicate"),
        ("input text()\nfeature f = x\nterminal t(f)", "undefined-name"),
        ("input text()\nterminal t(f)", "undefined-name"),
        ('input text(split="word")\nterminal t', "undefined-name"),
        ("input text(split=/(/)\nterminal t", "bad-regex"),
        ("input text()\nterminal t(n) = /(?P<n>[/", "bad-regex"),
        ("terminal t = /abc", "syntax"),
        ("terminal t = /a/ | /b/", "wrong-type"),
        ("terminal t(at: time), u(at)", "wrong-type"),
    ],
)
def test_a_mistake_gets_one_error(lines, code):
    assert [each.code for each in errors_of(f"{lines}\nrule S -> t") if each.severity == "error"] == [code]
