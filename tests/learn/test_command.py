"""`attrigram fit` as a user meets it: the file that it writes, what it says, and the known pitfalls."""

import json
import random
import re

import numpy as np
import pytest

import attrigram
from tests.learn.helpers import fit, numbers, singles
from tests.terminal import ROOT, jsonl, run, write

CHAIN = """# Two levels.
grammar g
terminal s[2](x) = any   # low, then high
rule S -> s[0]+ s[1]+

class * {
  # The first spread is known.
  s[0].x ~ normal(?, 0.50)
  s[1].x ~ normal(?)
}
"""


def steps(count=30, seed=0):
    rng = random.Random(seed)
    return [
        {"label": label, "x": [round(rng.gauss(mean, 0.8), 2) for mean in (0, high) for _ in range(rng.randint(1, 5))]}
        for label, high in [("small", 1), ("large", 3)] * count
    ]


def shape(text):
    return re.sub(r"-?\d+(\.\d+)?(e-?\d+)?", "0", text)


def test_the_order_of_the_records_changes_nothing():
    records = steps()
    fitted = fit(CHAIN, records)
    assert fit(CHAIN, records[::-1]).text == fitted.text
    assert fitted.text.count(", 0.50)") == 2 and "?" not in fitted.text
    assert len(objectives := fitted.objectives["g"]) > 3 and np.diff(objectives).min() > -1e-9


def test_the_written_grammar_scores_like_the_fitted_model():
    fitted, records = fit(CHAIN, steps()), steps()
    results = attrigram.loads(fitted.text).recognize_batch(records)
    total = sum(result.log_likelihood[record["label"]] for result, record in zip(results, records))
    assert total == pytest.approx(fitted.log_likelihood, abs=0.02)
    assert re.findall("#.*", fitted.text) == re.findall("#.*", CHAIN)


def test_a_refit_changes_only_numbers():
    text = """grammar g   # the header
let WIDE = 2
terminal a(v[2]), b(x)
rule S
  -> a   [0.5]   # usual
  # rare:
  -> b+  [ 0.5 ]

class p { prior 1; repeat S.b.b: 0.5
    a.v ~ normal(mean=[0,   # across
                       0], sd=[1, WIDE])
    b.x ~ 0.5 * normal(0, 1) + 0.5 * normal(4, 1) power 0.5
}
class "q r" {prior 1;repeat S.b.b:0.5;a.v~normal(mean=[1,1],cov=[[1,0],[0,1]]);b.x~gamma(2,2)}
"""
    rng = random.Random(0)
    records = [{"symbols": "a", "v": [[rng.random(), rng.random()]]} for _ in range(24)]
    records += [{"symbols": "bb", "x": [rng.random(), 4 + rng.random()]} for _ in range(8)]
    records = [record | {"label": ["p", "q r"][i % 2]} for i, record in enumerate(records)]
    assert fit(text, records).text == text
    refitted = fit(text, records, refit=True, smoothing=0).text
    assert shape(refitted) == shape(text)
    assert "[0.75]   # usual" in refitted and "WIDE = 2" in refitted and "power 0.5" in refitted


def test_class_star_keeps_what_is_fixed_and_named_classes_keep_their_place():
    text = """grammar g
terminal a(x, y)
rule S -> a
errors { delete ? }
class * { a.x ~ normal(?, 1); a.y ~ normal(0, 1) }
class p { }   # first
reject when posterior < 0.6   # last
"""
    assert (
        fit(text, singles("p", x=[1.0], y=[0.0]) + singles("if", x=[2.0], y=[0.0]), smoothing=0).text
        == """grammar g
terminal a(x, y)
rule S -> a
errors { delete 0 }
class * { a.y ~ normal(0, 1) }
class p {
  prior 0.5
  a.x ~ normal(1, 1)
}   # first
reject when posterior < 0.6   # last

class "if" {
  prior 0.5
  a.x ~ normal(2, 1)
}
"""
    )


def test_a_fixed_density_moves_with_a_fitted_one_that_would_replace_it():
    text = """grammar g
        terminal a(x, y, kind: id)
        rule S -> a
        class * { a.x ~ normal(?, 1) when kind == 1; a.x ~ normal(9, 1) when kind != 1 }
        class * { a.y ~ normal(?, 1)   # a second block
        }"""
    fitted = fit(text, singles("p", x=[1.0], y=[0.0], kind=[1]))
    result = attrigram.loads(fitted.text).recognize("a", x=[9.0], y=[0.0], kind=[2])
    assert result.log_likelihood["p"] == pytest.approx(-np.log(2 * np.pi))
    assert "  a.y ~ normal(0, 1)   # a second block\n" in fitted.text


def test_a_pattern_past_the_limit_is_left_out():
    fitted = fit(CHAIN + "cyclic", [*steps(2), {"label": "small", "x": [0.0] * 5000}], iterations=1)
    assert [each.status for each in fitted.skipped] == ["too_large"]


def test_any_label_becomes_a_class():
    labels = ["10", "2", 'say\n"hi"', "007", "-1", "µ", "class", "1.5", "{{ x }}", "#"]
    records = [record for i, label in enumerate(labels) for record in singles(label, x=[float(i)])]
    fitted = fit(
        "grammar g\nterminal a(x)\nrule S -> a\nclass * { a.x ~ normal(?, 0.1) }", [*records, *singles(2, x=[1.0])]
    )
    assert [result.label for result in attrigram.loads(fitted.text).recognize_batch(records)] == labels
    assert fitted.examples["2"] == 2 and fitted.text.index("class 2") < fitted.text.index("class 10")


def test_what_a_class_never_uses_and_what_does_not_parse_are_named(tmp_path):
    text = """grammar g
        terminal a, b(x)
        rule S -> a -> B
        rule B -> b -> b b
        class * { b.x ~ lognormal(?) }
        class idle {}"""
    records = [
        {"label": "p", "symbols": "a"},
        {"label": "q", "symbols": "bb", "x": [1, 2]},
        {"id": "odd", "label": "q", "symbols": "ba", "x": [1, None]},
        {"id": "negative", "label": "q", "symbols": "b", "x": [-1]},
        {"symbols": "a"},
    ]
    grammar, data = write(tmp_path / "g.asg", text), write(tmp_path / "d.jsonl", jsonl(*records))
    ran = run("fit", grammar, data)
    assert ran.status == 0 and attrigram.loads(ran.out).CLASSES == ("idle", "p", "q")
    for words in [
        "no example of class p uses `rule B`",
        "no example of class p has `b.x`",
        "class idle has no example",
        "left out 3 of 5 records",
        "d.jsonl:3 (id odd): token 2: found 'a'",
        "d.jsonl:4 (id negative): a guard, a fixed number or a density's range in class q",
        "d.jsonl:5 (id 5): it has no `label`",
    ]:
        assert words in ran.err
    assert numbers(ran.out)["p"]["b.x"][0][2]["mu"] == numbers(ran.out)["q"]["b.x"][0][2]["mu"]


def test_a_broken_record_fails_the_command_but_not_the_fit(tmp_path):
    grammar, output = write(tmp_path / "g.asg", CHAIN), tmp_path / "f.asg"
    ran = run("fit", grammar, "-o", output, stdin=jsonl(*steps(3)) + '{"label": "small", "x": [1, "z"]}\n{oops\n[]\n')
    assert ran.status == 1 and "3 invalid" in ran.err and "<stdin>:8" in ran.err
    assert attrigram.load(output).CLASSES == ("large", "small")


@pytest.mark.parametrize("between", ["\n", "; ", "  # why\n", "\nshared { repeat S.1.a: ? }\n", "\nclass p { }\n"])
def test_every_class_star_is_fitted(between):
    blocks = f"class * {{ a.x ~ normal(?, 1) }}{between}class * {{ a.y ~ normal(?, 1) }}\n"
    text = f"grammar g\nterminal a(x, y)\nrule S -> a+\n{blocks}"
    fitted = fit(text, singles("p", x=[1.0], y=[2.0]) + singles("q", x=[3.0], y=[4.0]), smoothing=0)
    assert "?" not in fitted.text
    assert re.findall(r"a\.(.) ~ normal\((.), 1\)", fitted.text) == [("x", "1"), ("y", "2"), ("x", "3"), ("y", "4")]


def test_a_grammar_that_is_still_free_is_never_written(tmp_path, monkeypatch):
    monkeypatch.setattr("attrigram.learn.writing.Writer.write", lambda self: [])
    output = write(tmp_path / "f.asg", "old")
    ran = run("fit", write(tmp_path / "g.asg", CHAIN), "-o", output, stdin=jsonl(*steps(1)))
    assert ran.status == 1 and "would not compile" in ran.err and output.read_text() == "old"


@pytest.mark.parametrize(
    ("text", "data", "words"),
    [
        (CHAIN, "", "there are no records"),
        (CHAIN, jsonl({"label": "p", "x": [1]}), "no record can be used; record 1: token 2"),
        (CHAIN + "class p {}\nclass q {}", jsonl({"x": [1, 2]}), "no record has a `label`"),
        (CHAIN.replace("class *", "class p"), jsonl(*steps(1)), "has no class `large` or `small`"),
        (CHAIN.replace("normal(?)", "normol(?)"), jsonl(*steps(1)), "did you mean `normal`"),
    ],
)
def test_a_fit_that_fails_leaves_the_old_file(tmp_path, text, data, words):
    output = write(tmp_path / "f.asg", "old")
    ran = run("fit", write(tmp_path / "g.asg", text), "-o", output, stdin=data)
    assert ran.status == 1 and words in ran.err and output.read_text() == "old"


def test_options(tmp_path):
    grammar, data = write(tmp_path / "g.asg", CHAIN + "fit smoothing=0, iterations=2\n"), jsonl(*steps(3))
    assert "2 iterations" in run("fit", grammar, stdin=data).err
    assert "3 iterations" in run("fit", grammar, "--iterations", 3, stdin=data).err
    assert run("fit", grammar, stdin=data).out == run("fit", grammar, "--smoothing", 0, stdin=data).out
    assert [run("fit", grammar, "--smoothing", bad, stdin=data).status for bad in ("-1", "nan")] == [2, 2]
    assert "is also an input" in run("fit", grammar, "-o", grammar, stdin=data).err
    assert "attrigram fit" in run("compile", grammar).err and run("check", grammar).status == 0


def test_the_python_api(tmp_path):
    grammar, data = write(tmp_path / "g.asg", CHAIN), write(tmp_path / "d.json", json.dumps(steps(3)))
    fitted = attrigram.fit(grammar, data, output=tmp_path / "f.asg")
    assert fitted.text == (tmp_path / "f.asg").read_text() == attrigram.fit(grammar, steps(3)).text
    with pytest.raises(ValueError, match="objective"):
        attrigram.fit(grammar, data, objective="joint")


def test_a_label_goes_to_the_grammar_that_parses_it_best():
    text = """grammar bar
        terminal a(x), b(x)
        rule S(size) -> p:a b a b { size = p.x }
        cyclic; decide ulse; errors { substitute 0.05; limit 2 }
        class * { size ~ normal(mean=?) }
        grammar bend
        terminal a(x), b(x)
        rule S(size) -> p:a b b b { size = p.x }
        cyclic; errors { substitute 0.05; limit 2 }
        class * { size ~ normal(mean=?) }"""
    rng, records = random.Random(0), []
    for label, symbols, x in [
        ("i1", "abab", [1, 0, 3, 0]),
        ("i2", "abab", [6, 0, 6, 0]),
        ("l", "abbb", [2, 0, 0, 0]),
    ] * 6:
        turn = rng.randrange(4)
        records.append({"label": label, "symbols": symbols[turn:] + symbols[:turn], "x": x[turn:] + x[:turn]})
    fitted = fit(text, records)
    assert fitted.text.index("class i2") < fitted.text.index("grammar bend") < fitted.text.index("class l")
    assert "prior" not in fitted.text
    # The two ends of the symmetric bar are not averaged.
    assert numbers(fitted.text)["i1"]["size"][0][2]["mean"] in (1, 3)


def test_surprise_is_the_share_of_training_patterns_that_scored_better():
    rng = np.random.default_rng(0)

    def normal(count, sd=1):
        return [{"x": rng.normal(0, sd, size).tolist()} for size in rng.integers(5, 80, count)]

    def rejected(limit, records):
        module = attrigram.loads(fitted.text.replace("> 0.9", f"> {limit}"))
        return module.recognize_batch(records).label_index < 0

    text = "grammar g\nterminal t(x) = any\nrule S -> t+\nclass * { t.x ~ normal(?) }\nreject when surprise > 0.9"
    training, fresh = normal(1000), normal(1000)
    fitted = fit(text, training)
    assert [rejected(limit, training).mean() for limit in (0.5, 0.9, 0.99, 0.9999)] == pytest.approx(
        [0.5, 0.1, 0.01, 0], abs=0.002
    )
    is_long, found = np.array([len(record["x"]) > 40 for record in fresh]), rejected(0.9, fresh)
    assert [found[is_long].mean(), found[~is_long].mean()] == pytest.approx([0.1, 0.1], abs=0.04)
    assert rejected(0.99, normal(100, sd=2)).mean() > 0.9
    assert fit(fitted.text, fresh, refit=True).text.count("surprise(") == 1


def test_the_conditional_objective_mends_a_wrong_model_and_calibrates_it():
    rng = np.random.default_rng(0)

    def draw(count):
        """Both numbers share a large noise, and every token repeats them: the model knows neither."""
        records = []
        for k in [0, 1] * count:
            x, y = rng.normal(0, 1) + rng.normal(0, 0.3, 2) + [k, 0]
            records.append({"label": f"c{k}", "v": [[x, y]] * 5})
        return records

    def quality(fitted):
        posterior = attrigram.loads(fitted.text).recognize_batch(fresh).posterior[np.arange(2000), [0, 1] * 1000]
        return (posterior > 0.5).mean(), -np.log(posterior).mean()

    text = "grammar g\nterminal t(v[2]) = any\nrule S -> t+\nclass * { t.v ~ normal(mean=?, sd=?shared) }"
    training, fresh = draw(200), draw(1000)
    plain, refined = fit(text, training), fit(text, training, objective="conditional")
    assert quality(plain)[0] < 0.72 < 0.82 < quality(refined)[0] and quality(refined)[1] < 0.4 < quality(plain)[1]
    assert refined.refinement.after.error < refined.refinement.before.error and "calibration error" in refined.summary()
    powered = fit(text.replace("shared)", "shared) power ?"), training)
    assert numbers(powered.text)["c0"]["t.v power"] == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize("name", ["bands", "vowels", "hdfs"])
def test_a_fitted_example_is_its_grammar_with_numbers(name):
    written, fitted = ((ROOT / "grammars" / f"{name}{end}.asg").read_text(encoding="utf-8") for end in ("", ".fitted"))
    assert fitted.startswith(written[: re.search(r"^(shared|class \*) \{", written, re.MULTILINE).start()])
