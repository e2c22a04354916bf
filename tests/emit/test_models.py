"""A model is short, keeps what its author wrote, and changes little when its grammar does."""

import ast
import difflib
import math
import subprocess
import sys

import pytest

import attrigram
from attrigram.emit.wrapping import wrap
from attrigram.files import source_of
from attrigram.pipeline import compile_sources
from tests.terminal import ROOT

SHOP = """# Synthetic visits to a shop.
grammar shop
terminal enter, leave
terminal look(seconds)  # at one shelf
terminal buy(price, optional discount)
let TAX = 1.20  # the usual rate

# A whole visit.
rule Visit(spent, longest) -> enter steps:Step* leave {
  # before discounts
  spent = sum(steps.cost) * TAX
  longest = max(steps.time, default=0)  # type: not a hint
}
rule Step(cost, time)
  -> x:look { cost = 0; time = x.seconds }  # browsing
  # at the till
  -> x:buy { cost = x.price; time = 0 }
measure looks = count(of="look")  # how often
fit smoothing=2  # few examples
# In a hurry.
class quick {
  prior 0.7  # most people
  (spent, longest) ~ normal(mean=[10, 5], sd=[3, 2])  # little of either
}
class slow { prior 0.3; spent ~ normal(20, 5); longest ~ normal(9, 3) }
# The end.
"""


def example(name):
    return SHOP if name == "shop" else (ROOT / "grammars" / f"{name}.asg").read_text()


def model(text):
    return compile_sources([source_of(text, "g.asg")]).code.on_runtime("runtime")


def formatted(text):
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length", "120", "-"]
    return subprocess.check_output(command, input=model(text), text=True).splitlines()


@pytest.mark.parametrize("name, most", [("chromosome", 180), ("pump_hmm", 180), ("traffic_fines", 320)])
def test_a_model_is_short(name, most):
    assert len(formatted(example(name))) <= most


@pytest.mark.parametrize(
    "name, old, new, most",
    [
        ("chromosome", "prior 0.4", "prior 0.45", 2),
        ("chromosome", "rule M2         -> a", "rule M2 -> a | a a", 30),
        ("chromosome", "  -> x:Q1 y:Q1", "  -> d d { left = 0; right = 0; shape = 4 }\n  -> x:Q1 y:Q1", 30),
        ("chromosome", "left ~ normal(4.5, 0.4)", "left ~ student(4, 4.5, 0.4)", 12),
        ("chromosome", "class median", "reject when left > 9\nclass median", 12),
        ("pump_hmm", "rule AfterRough\n", "rule AfterRough\n  -> calm calm AfterCalm @rest\n", 30),
        ("pump_hmm", "normal(4, 1)", "gamma(4, 1)", 12),
        ("traffic_fines", "  -> fine:", '  -> ruling { owed = 0; standing = "settled" }\n  -> fine:', 30),
        ("traffic_fines", "GRACE = 3 ", "GRACE = 4 ", 2),
        ("traffic_fines", "class referred", "reject when owed > 1000\nclass referred", 12),
        (
            "traffic_fines",
            "  -> e:send_fine ",
            '  -> "gift" [0] { charge = -9; raised_to = 0; raised_on = 0; paid_on = 0; appeals = 0 }\n -> e:send_fine ',
            30,
        ),
        ("shop", "  # at the till", '  -> "wait" x:look { cost = 0; time = x.seconds }', 30),
        ("shop", "fit smoothing", "reject when longest > 60 and spent < 1\nfit smoothing", 12),
        ("shop", "spent ~ normal(20, 5)", "spent ~ lognormal(3, 1)", 12),
        ("rna", "  -> a     [0.32]", "  -> a a [0]\n  -> a     [0.32]", 30),
        ("cpg_bigram", "rule AfterC\n", 'rule AfterC\n  -> "N" AfterC @n\n', 30),
    ],
)
def test_a_small_change_is_a_small_diff(name, old, new, most):
    text = example(name)
    assert old in text
    diff = difflib.unified_diff(formatted(text), formatted(text.replace(old, new)), n=0)
    changed = [line for line in list(diff)[2:] if line[0] in "+-"]
    assert 0 < len(changed) <= most, "\n".join(changed)


def test_each_comment_stands_once_at_its_subject():
    lines = [line.strip() for line in model(SHOP).splitlines()]
    places = {
        "Synthetic visits": "TAX = 1.20",
        "at one shelf": '"look": (',
        "the usual rate": "TAX = 1.20",
        "A whole visit": "def Visit_",
        "before discounts": "spent = ",
        "not a hint": "longest = ",
        "browsing": "def Step_look",
        "at the till": "def Step_buy",
        "how often": '"looks": ',
        "In a hurry": '"quick": {',
        "most people": '"prior": 0.7',
        "little of either": '"(spent, longest)": [',
    }
    for comment, code in places.items():
        [found] = [number for number, line in enumerate(lines) if comment in line]
        assert next(line for line in lines[found:] if line and line[0] != "#").startswith(code), comment
    assert {"# few examples", "# The end."} <= set(lines)
    assert not ast.parse(model(SHOP), type_comments=True).type_ignores


def test_each_equation_and_each_fold_stands_once():
    text = model(example("traffic_fines"))
    assert [text.count(code) for code in ("= -e_amount", '"just_late" if', "events_sum_charge +=")] == [1, 1, 1]
    assert '\n            else "on_appeal" if ' in text


@pytest.mark.parametrize("engine", ["finite", "dfa", "lr", "forest"])
def test_names_that_a_parameter_cannot_spell(engine):
    """`x_a` is an attribute as well as `x.a`, and the others are taken by Python, the model or the runtime."""
    text = """grammar g
        terminal t(a, total, given_b)
        given b
        let weigh = 2; let at = 3
        rule S(x_a, max, span, let_u) -> x:t x_t:t? {
          x_a = x.a + 1; max = x_a * weigh; span = x.total + at * b; let_u = x.given_b + sum(x_t.a) + span
        } where x_a > x.a and max > span - 100
        class c { (x_a, max) ~ normal(mean=[2, 4], sd=[1, 1]) }"""
    module = attrigram.loads(text, engine=engine)
    record = {"symbols": "tt", "a": [1, 10], "total": [5, 0], "given_b": [7, 0], "b": 2}
    for result in module.recognize(**record), module.recognize_batch([record] * 200)[0]:
        assert result.attributes == {"x_a": 2, "max": 4, "span": 11, "let_u": 28}
        assert result.log_likelihood["c"] == pytest.approx(math.log(0.5 / math.tau))


@pytest.mark.parametrize("engine", ["dfa", "forest"])
def test_a_binding_may_be_the_name_of_another_item(engine):
    module = attrigram.loads("grammar g\nterminal a(v), b(v)\nrule S(u) -> b:a+ b { u = sum(b.v) }", engine=engine)
    assert module.recognize("aab", v=[1, 2, 4]).tree.attributes == {"u": 3}


@pytest.mark.parametrize(
    "rules, descends",
    [
        ("S -> (d a b | d a c)+", True),
        ("S -> a S b -> c", True),
        ("S -> (d a a b | d a a c)+", False),
        ("S -> a S -> b", False),
        ("S -> S a -> b", False),
    ],
)
def test_a_descent_reads_what_three_tokens_settle(rules, descends):
    assert ("runtime.Descent" in model(f"grammar g\nterminal a, b, c, d\nrule {rules}")) == descends


LONG = "é_long_name_" * 3


@pytest.mark.parametrize(
    "line",
    [
        f"x = ({LONG} if a else b) * ({LONG} + {LONG} - f({LONG}, k={LONG})) ** -{LONG}",
        f"return {LONG}, *({LONG} if a else b), ({LONG},), not ({LONG} or {LONG} and {LONG} < {LONG} <= {LONG} + 1)",
        f'x: Any = {{("a, b", 1): [{LONG}, {LONG}], "c) if ": lambda a, b: {LONG} + {LONG} + {LONG} + {LONG}}}[k]',
        f"{LONG}a, {LONG}b, {LONG}c, {LONG}d = f({LONG})",
        f"x += {list(range(-50, 50))}",
    ],
)
def test_a_broken_line_means_the_same(line):
    lines = wrap([f"    {line}"])
    assert max(map(len, lines)) <= 120
    assert ast.dump(ast.parse("\n".join(["def f():", *lines]))) == ast.dump(ast.parse(f"def f():\n    {line}"))
