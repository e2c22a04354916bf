"""On a deterministic grammar, a stream applies a guard or a rule's density as soon as its node ends."""

import math
import pickle

import pytest
from scipy.stats import norm

import attrigram

FOUR_EYES = """grammar approval
terminal submit(user: id), approve(user: id), note, close
rule Case -> Decision note* close
rule Decision -> submit approve where submit.user != approve.user
"""
RUNS = """grammar runs
terminal a, b, c
rule S -> Run b [0.5] | Run c b [0.5]
rule Run(size) -> xs:a+ { size = count(xs) } where size % 5 < 4
class short { Run.size ~ normal(1, 1) }
class long { Run.size ~ normal(3, 1) }
"""


def pushed(module, symbols):
    stream = module.stream()
    for symbol in symbols:
        stream.push(symbol)
    return stream


@pytest.mark.parametrize("engine", ["dfa", "lr"])
def test_a_node_that_nothing_can_extend_is_judged_at_once(engine):
    begun = attrigram.loads(FOUR_EYES, engine=engine).stream().push("submit", user="ann")
    broken = begun.copy().push("approve", user="ann")
    assert (broken.log_likelihood, broken.next_symbols, broken.can_end) == ({"approval": None}, (), False)
    assert not pickle.loads(pickle.dumps(broken.push("close"))).can_end
    kept = begun.push("approve", user="bob")
    assert kept.log_likelihood["approval"] == pytest.approx(0)
    assert kept.next_symbols == ("note", "close")


@pytest.mark.parametrize("engine", ["dfa", "lr"])
@pytest.mark.parametrize("rest", ["note*", "note{0,3} close", "Notes", "note close | submit approve close"])
def test_a_guard_is_judged_once_the_children_that_it_reads_have_ended(engine, rest):
    rest, _, other = rest.partition(" | ")
    text = f"""grammar approval
        terminal submit(user: id), approve(user: id), note, close
        rule Case -> submit approve {rest} where submit.user != approve.user {other and "| " + other}
        rule Notes -> note Notes | close"""
    begun = attrigram.loads(text, engine=engine).stream().push("submit", user="ann")
    broken = begun.copy().push("approve", user="ann")
    assert broken.next_symbols == (("close",) if other else ())
    assert broken.log_likelihood["approval"] == (pytest.approx(math.log(0.5)) if other else None)
    assert begun.push("approve", user="bob").log_likelihood["approval"] == pytest.approx(0)


@pytest.mark.parametrize("engine", ["dfa", "lr"])
def test_a_density_waits_for_the_token_that_ends_its_node_and_a_guard_cuts_off_the_ends(engine):
    module = attrigram.loads(RUNS, engine=engine)
    assert pushed(module, "aaa").posterior == pytest.approx({"short": 0.5, "long": 0.5})
    expected = {name: math.log(0.5**4) + norm.logpdf(3, mean) for name, mean in [("short", 1), ("long", 3)]}
    assert pushed(module, "aaac").log_likelihood == pytest.approx(expected)
    too_long = pushed(module, "aaaa")
    assert too_long.next_symbols == ("a",)
    assert too_long.log_likelihood["long"] == pytest.approx(math.log(0.5**4))


def test_a_density_does_not_weigh_one_open_choice_against_another():
    module = attrigram.loads("""grammar late
        terminal a, n, x, y
        rule S -> One n* x | Two n* y
        rule One(v) -> a { v = 1 }
        rule Two(v) -> a { v = 2 }
        shared { One.v ~ normal(1, 0.001); Two.v ~ normal(0, 1) }""")
    assert pushed(module, "ann").log_likelihood["late"] == pytest.approx(math.log(0.25))
    assert pushed(module, "anny").log_likelihood["late"] == pytest.approx(math.log(0.5**4) + norm.logpdf(2))


@pytest.mark.parametrize("engine", ["dfa", "lr"])
def test_values_from_the_left_reach_the_guards_that_inherit_them(engine):
    text = """grammar fines
        terminal fine(amount), pay(amount), close
        rule Case -> fine ps:Payment* close { ps.most = fine.amount }
        rule Payment(inherited most) -> pay where pay.amount <= most"""
    stream = attrigram.loads(text, engine=engine).stream().push("fine", amount=50).push("pay", amount=20)
    assert stream.next_symbols == ("pay", "close")
    assert stream.push("pay", amount=60).log_likelihood == {"fines": None}


def test_a_comprehension_that_reads_an_earlier_token_decides_whether_it_can_end():
    module = attrigram.loads("""grammar fines
        terminal fine(amount), pay(amount)
        rule Case -> fine ps:pay* where all(p.amount <= fine.amount for p in ps)""")
    stream = module.stream().push("fine", amount=50)
    assert [stream.push("pay", amount=amount).can_end for amount in (20, 60, 20)] == [True, False, False]


@pytest.mark.parametrize("engine", ["dfa", "lr"])
@pytest.mark.parametrize(
    ("items", "guard", "breaking"),
    [
        ("ps:pay*", "all(p.amount <= fine.amount for p in ps)", 2),
        ("ps:pay{1,9}", "fine.amount > 0 and not any(p.amount > 50 for p in ps)", 2),
        ("(ps:pay | note)*", "count(p for p in ps if p.amount < 30) < 2", 3),
        ("ps:pay*", "count(ps) <= 1", 2),
        ("ps:pay*", "all(p.amount < 50 for p in ps) or count(ps) > 5", None),
        ("ps:pay*", "sum(1 if p.amount > 50 else -1 for p in ps) <= -2", None),
    ],
)
def test_a_count_that_only_grows_breaks_its_guard_at_once(engine, items, guard, breaking):
    text = f"grammar fines\nterminal fine(amount), pay(amount), note\nrule Case -> fine {items} where {guard}"
    stream = attrigram.loads(text, engine=engine).stream().push("fine", amount=50)
    broken = [stream.push("pay", amount=amount).log_likelihood["fines"] is None for amount in (20, 60, 20)]
    assert broken == [breaking is not None and count >= breaking for count in (1, 2, 3)]


def test_what_is_inherited_from_the_right_waits_for_the_result():
    module = attrigram.loads("""grammar later
        terminal a, b
        rule S -> A bs:b* { A.most = count(bs) }
        rule A(inherited most) -> a where most > 0""")
    assert pushed(module, "ab").log_likelihood["later"] == pytest.approx(math.log(0.5))
    assert pushed(module, "a").result().status == "no_parse"


@pytest.mark.parametrize("start", ["S -> Step*", "S -> Step S | ()"])
def test_each_token_runs_its_rule_a_constant_number_of_times(start):
    module = attrigram.loads(f"""grammar counted
```python
calls = []
def seen(x):
    calls.append(x)
    return len(calls)
```
terminal a(x)
rule {start}
rule Step -> a where seen(a.x) <= 4 * a.x""")
    stream = module.stream()
    assert all(stream.push("a", x=x).can_end for x in range(1, 300))
