"""What a user can rely on in a stream."""

import math
import pickle
import subprocess
import sys

import pytest

import attrigram
from tests.terminal import CHROMOSOME, ROOT, run, write

KNOCK = """grammar knock
given optional hour
terminal tap(force), pause
rule Knock(peak) -> xs:tap+ pause? { peak = max(xs.force) }
class polite { peak ~ normal(2, 1); tap.force ~ normal(2, 1); hour ~ normal(12, 3) }
class urgent { peak ~ normal(6, 2); tap.force ~ normal(5, 2); hour ~ normal(2, 3) }
"""


@pytest.fixture(scope="module")
def knock():
    return attrigram.loads(KNOCK)


def log_normal(x, mean, sd):
    return -(((x - mean) / sd) ** 2) / 2 - math.log(sd * math.sqrt(math.tau))


def test_scores_have_the_densities_that_are_known_so_far(knock):
    stream = knock.stream(hour=11).push("tap", force=3).push("tap", force=1)
    known = log_normal(11, 12, 3) + log_normal(3, 2, 1) + log_normal(1, 2, 1)
    assert stream.log_likelihood["polite"] == pytest.approx(math.log(0.5) + known)
    assert sum(stream.posterior.values()) == pytest.approx(1)


def test_a_malformed_token_changes_nothing(knock):
    stream = knock.stream().push("tap", force=3)
    before = stream.log_likelihood
    for symbol, values in [("tap", {}), ("tap", {"force": "hard"}), (1.5, {}), (None, {}), (["tap"], {})]:
        with pytest.raises(ValueError, match="^token 2: "):
            stream.push(symbol, **values)
    assert (len(stream), stream.log_likelihood) == (1, before)
    assert stream.push("pause").result() == knock.recognize("tap pause", force=[3, None])
    with pytest.raises(ValueError, match="`hour` must be a finite number"):
        knock.stream(hour="noon")


def test_a_token_that_no_class_takes_ends_in_no_parse(knock):
    stream = knock.stream().push("pause").push("tap", force=1)
    assert (stream.next_symbols, stream.can_end, stream.posterior) == ((), False, {"polite": 0, "urgent": 0})
    assert stream.result().message == "token 1: found 'pause', expected 'tap'"


@pytest.mark.parametrize("engine", ["dfa", "lr"])
def test_streams_and_their_copies_are_independent(engine):
    module = attrigram.loads('grammar g; rule S -> "a"+ "b"', engine=engine)
    one, other = module.stream().push("a"), module.stream()
    ended = one.copy().push("b")
    assert [each.next_symbols for each in (one, other, ended)] == [("a", "b"), ("a",), ()]
    assert [len(each) for each in (one, other, ended)] == [1, 0, 2]


def test_a_deep_stream_can_be_pickled(tmp_path, monkeypatch):
    attrigram.compile(write(tmp_path / "g.asg", 'grammar g; rule S -> "(" S ")" | "x"'), output=tmp_path / "deep.py")
    monkeypatch.syspath_prepend(tmp_path)
    stream = __import__("deep").stream()
    for symbol in "(" * 3000 + "x":
        stream.push(symbol)
    again = pickle.loads(pickle.dumps(stream))
    assert again.log_likelihood == stream.log_likelihood == {"g": pytest.approx(3001 * math.log(0.5))}
    assert again.next_symbols == (")",)


@pytest.mark.parametrize("p, mass", [(0.3, 1), (0.5, 1), (0.6, 2 / 3)])
def test_only_derivations_that_end_count(p, mass):
    stream = attrigram.loads(f'grammar g; rule S -> S S [{p}] | "a" [{1 - p}]').stream().push("a").push("a")
    assert stream.log_likelihood["g"] == pytest.approx(math.log(mass - (1 - p)), abs=1e-6)


def test_recursions_that_barely_end_inside_each_other():
    text = 'grammar g; rule S -> S S | A; rule A -> A A | B; rule B -> C "b" B*; rule C -> C "b" [0.8] | () [0.2]'
    stream = attrigram.loads(text).stream().push("b")
    assert stream.can_end and stream.log_likelihood["g"] == pytest.approx(0, abs=1e-9)


def test_a_regular_grammar_keeps_a_state_of_bounded_size():
    text = 'grammar g; rule S(n) -> xs:"a"+ "a"+ { n = count(xs) } where n < 3\nerrors { insert 0.1; limit 2 }'
    module = attrigram.loads(text, engine="forest")
    stream, sizes = module.stream(), []
    for _ in range(200):
        sizes.append(len(stream.push("a")._progress[0].states[0]))
    assert module.ENGINES == {"g": "forest"} and max(sizes) == max(sizes[:10])


def test_several_grammars_and_measures():
    module = attrigram.loads(
        """grammar flat; terminal a(x); measure n = count(); rule S -> a+; shared { n ~ normal(2, 1) }
        grammar nested; terminal a(x), b; rule S(n) -> a y:S b { n = y.n + 1 } | () { n = 0 }"""
    )
    stream = module.stream().push("a", x=1).push("a", x=2)
    assert stream.log_likelihood == pytest.approx({"flat": math.log(0.5), "nested": math.log(0.25)})
    assert stream.result() == module.recognize("aa", x=[1, 2])
    assert stream.push("b").posterior == {"flat": 0, "nested": 1}


@pytest.mark.parametrize("name", ["cpg_bigram", "chromosome_runs", "traffic_fines"])
def test_a_deterministic_stream_needs_no_library(name):
    program = f"""import json, {name} as module
record = json.loads(open("../grammars/samples/{name}.jsonl").readline())
symbols = record.pop("symbols")
symbols = symbols.split() if " " in symbols else symbols
stream = module.stream(**{{key: value for key, value in record.items() if not isinstance(value, list)}})
for i, symbol in enumerate(symbols):
    assert symbol in stream.next_symbols
    stream.push(symbol, **{{key: value[i] for key, value in record.items() if isinstance(value, list)}})
assert stream.can_end and max(stream.posterior.values()) and stream.result().label == record["label"]"""
    subprocess.run([sys.executable, "-S", "-B", "-c", program], cwd=ROOT / "generated", check=True)


def test_a_lean_module_has_neither():
    module = attrigram.loads(
        "grammar g; module lean; terminal a(stream); rule S(scan) -> xs:a+ { scan = sum(xs.stream) }"
    )
    assert not {"stream", "scan", "Stream", "Language"} & vars(module).keys()
    ran = run("scan", CHROMOSOME)
    assert ran.status == 1 and "remove `module lean`" in ran.err
