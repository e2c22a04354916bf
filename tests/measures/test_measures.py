"""`measure` statements, in the emitted module, against plain Python."""

import math
import random
import statistics

import numpy as np
import pytest

import attrigram
from attrigram.diagnostics import GrammarError
from tests.terminal import run, write

HEAD = """grammar g
terminal a(x), b(optional x), c
given optional extra
"""
RULES = {
    "finite": "rule S(out) -> a b? c? { out = m }",
    "dfa": "rule S(out) -> (a | b | c)* { out = m }",
    "lr": "rule S(out) -> T { out = m }\nrule T -> () -> a T b T -> c T",
    "trellis": "rule S(out) -> (a | b | c)* a* { out = m }",
    "chart": "rule S(out) -> T { out = m }\nrule T -> T T -> a -> b -> c",
}


def xs(record, of="abc", part=(0, 1)):
    size, pairs = len(record["symbols"]), enumerate(zip(record["symbols"], record["x"]))
    return [x for i, (s, x) in pairs if s in of and x is not None and part[0] <= (i + 0.5) / size < part[1]]


REFERENCES = {
    "count()": lambda r: len(r["symbols"]),
    'count(of=["a", "c"])': lambda r: sum(s in "ac" for s in r["symbols"]),
    'count(run=["a", "b"])': lambda r: r["symbols"].count("ab"),
    'sum(x, of="a") - sum(x, of="b")': lambda r: sum(xs(r, "a")) - sum(xs(r, "b")),
    "max(x, part=[0.5, 1], default=-9)": lambda r: max(xs(r, part=(0.5, 1)), default=-9),
    'std(x, default=0) + min(x, of="b", default=1)': lambda r: (
        statistics.pstdev(xs(r) or [0]) + min(xs(r, "b"), default=1)
    ),
    "last(x, default=0) - first(x, default=0)": lambda r: (xs(r) or [0])[-1] - (xs(r) or [0])[0],
    '1 if symbol_at(-2) == "a" else 2 if symbol_at(0) == "(none)" else 3': lambda r: (
        1 if r["symbols"][-2:-1] == "a" else 3 if r["symbols"] else 2
    ),
    'dot([1, 10, 100], tally(["a", "b"]), mean(x, default=0))': lambda r: (
        r["symbols"].count("a") + 10 * r["symbols"].count("b") + 100 * statistics.fmean(xs(r) or [0])
    ),
}


def records(count):
    chance, found = random.Random(0), []
    for _ in range(count):
        symbols = chance.choice(["a", "ab", "abc", "ac", "".join(chance.choices("abc", k=chance.randrange(7)))])
        x = [chance.uniform(-2, 2) if s == "a" or (s == "b" and chance.random() < 0.7) else None for s in symbols]
        found.append({"symbols": symbols, "x": x})
    return found


@pytest.mark.parametrize(("engine", "text"), [*zip([*RULES] * 2, REFERENCES), ("dfa", [*REFERENCES][-1])])
def test_a_measure_is_scored_and_read_alike_alone_and_in_a_batch(engine, text):
    classes = "class near { m ~ normal(0, 1) }\nclass far { m ~ normal(3, 2) }"
    module = attrigram.loads(f"{HEAD}measure m = {text}\n{RULES[engine]}\n{classes}", engine=engine)
    given, accepted = records(150), 0
    for record, row in zip(given, module.recognize_batch(given)):
        for result in module.recognize(**record), row:
            if result.status == "accepted":
                accepted, value = accepted + 1, REFERENCES[text](record)
                gap = -(value**2) / 2 + (value - 3) ** 2 / 8 + math.log(2)
                assert result.log_likelihood["near"] - result.log_likelihood["far"] == pytest.approx(gap)
                assert result.attributes["out"] == pytest.approx(value)
    assert accepted > 100


def test_an_undefined_measure_rules_out_the_classes_that_score_it():
    module = attrigram.loads(f'{HEAD}measure m = mean(x, of="b")\n{RULES["dfa"]}\nclass k {{ m ~ normal(0, 1) }}')
    given = [{"symbols": "c"}, {"symbols": "b", "x": [1], "m": "ignored"}, {"symbols": "a"}] * 50
    assert [result.status for result in module.recognize_batch(given)][:3] == ["no_parse", "accepted", "invalid"]
    assert "m" in module.recognize("c").message


def test_an_id_measure_has_a_table_and_fit_fills_it_in(tmp_path):
    (tmp_path / "g.asg").write_text(
        f"{HEAD}measure m: id = 1 if count() > 2 else 0\nmeasure start = symbol_at(0)\nrule S -> (a | b | c)*\n"
        "shared { repeat S.1.1: 0.5 }\nclass * { m ~ categorical(?); start ~ categorical(?) }"
    )
    given = [record | {"label": str(len(record["symbols"]) > 2)} for record in records(200)]
    module = attrigram.loads(attrigram.fit(tmp_path / "g.asg", given).text)
    assert [result.label for result in module.recognize_batch(given)] == [record["label"] for record in given]


def measured(text, patterns):
    size = len(patterns[0]["pos"])
    probe = attrigram.loads(
        f"grammar g\nterminal p(pos[2], pen) = any\nmeasure m = {text[0]}\nrule S(out[{text[1]}]) -> p* {{ out = m }}"
    )
    batch = probe.recognize_batch([each | {"pen": [1] * size} for each in patterns] * 60)
    alone = probe.recognize(**patterns[0], pen=[1] * size).attributes["out"]
    assert batch[0].attributes["out"] == pytest.approx(alone, abs=1e-7)
    return [np.array(batch[i].attributes["out"]) for i in range(len(patterns))]


def curve(points):
    return {"pos": np.column_stack([points.real, points.imag]).tolist()}


ANGLES = np.arange(64) * (math.tau / 64)
BLOB = (1 + 0.3 * np.cos(3 * ANGLES) + 0.2 * np.sin(2 * ANGLES + 1)) * np.exp(1j * ANGLES)


@pytest.mark.parametrize("text", [("outline(scales=4, harmonics=6)", 78), ("chords()", 240)])
def test_a_closed_shape_keeps_its_measure_when_moved_turned_scaled_or_mirrored(text):
    shapes = [BLOB, np.roll(BLOB, 9) * 3j + 5, BLOB[::-1].conj(), np.exp(1j * ANGLES)]
    first, moved, mirrored, circle = measured(text, [curve(each) for each in shapes])
    assert moved == pytest.approx(first, abs=1e-6)
    assert mirrored == pytest.approx(first, abs=1e-6)
    assert abs(circle - first).max() > 0.1


def test_directions_tell_the_way_of_a_stroke_only_when_signed():
    lines = [curve(np.linspace(0, 1 + 0j, 20)), curve(np.linspace(7, 2 + 0j, 20)), curve(np.linspace(0, 1j, 20))]
    right, left, down = measured(("directions(cells=2, headings=4)", 16), lines)
    assert [each.argmax() // 4 for each in (right, down, left)] == [0, 1, 2]
    right, left, down = measured(("directions(cells=2, headings=4, signed=False)", 16), lines)
    assert left == pytest.approx(right, abs=1e-6)
    assert down.argmax() // 4 == 2


def test_waves():
    ramp, wave = curve(np.arange(64) * (1 + 2j)), curve(np.sin(20 * ANGLES) + 0j)
    assert measured(("profile(pos, 2)", 4), [ramp])[0] == pytest.approx([15.5, 31, 47.5, 95])
    assert measured(("spectrum(pos, 4)", 8), [wave])[0].argmax() == 4
    flat, rough = measured(("texture(pos, 2)", 168), [curve(np.full(64, 5 + 5j)), wave])
    assert abs(flat).max() < 1e-6 < 1 < abs(rough).max()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("measure m = x", "a value for each token"),
        ("measure m = profile(y, 4)", "no number or vector called `y`"),
        ("measure m = chords()", r"reads the tokens' `pos\[2\]`"),
        ("measure m = count(part=[1, 0])", "two rising shares"),
        ("measure m = count(of=3)", "a symbol or a list"),
        ("measure m = profile(x, ?)", "does not choose"),
        ("measure m = dot([1, 2], count())", "a vector of 1"),
        ("measure m[3] = count()", "a vector of 3"),
        ("measure extra = count()", "already given"),
        ("measure m", "a name and its value"),
        ("measure m = f(1)\n```python\ndef f(x): return x\n```", "cannot call"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(GrammarError, match=message):
        attrigram.loads(f"{HEAD}{text}\nrule S -> a b c")


def test_measure_is_still_a_name():
    module = attrigram.loads("grammar g\nterminal measure(x)\nrule S(measure) -> m:measure { measure = m.x }")
    assert module.recognize(["measure"], x=[2]).attributes == {"measure": 2}


def test_sample_names_the_measure_that_it_cannot_draw(tmp_path):
    status, _, message = run("sample", write(tmp_path / "g.asg", f"{HEAD}measure m = count()\nrule S -> a b c"))
    assert status == 1
    assert "the measure `m`" in message


def test_a_tally_of_runs_goes_along_the_tokens_lengths():
    module = attrigram.loads(
        'grammar g\nterminal t(x) = "a" | "b"\nmeasure m = tally(["a", "b"], places=2, run=2, along=x)\n'
        "measure n: id = count()\nrule S(out[8], size: id) -> t* { out = m; size = n }"
    )
    batch = module.recognize_batch([{"symbols": "aba", "x": x} for x in ([9, 1, 2], [1, 1, 1e9])])
    assert batch[0].attributes == {"out": [0, 0, 1, 0, 0, 1, 0, 0], "size": 3}
    assert batch[1].attributes["out"] == [0, 0, 1, 0, 1, 0, 0, 0]


def test_text_where_a_measure_needs_a_number_costs_only_its_own_pattern():
    module = attrigram.loads(
        "grammar g\nterminal a\ngiven n: id\nmeasure m = n + 1\nrule S -> a*\nclass k { m ~ normal(0, 1) }"
    )
    batch = module.recognize_batch([{"symbols": "a", "n": n} for n in (1, "one", 2)])
    assert [result.status for result in batch] == ["accepted", "no_parse", "accepted"]
