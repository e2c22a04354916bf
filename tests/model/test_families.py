"""Families, loops and `?` as the compiler sees them, before anything is fitted."""

import math

import pytest

import attrigram
from attrigram.files import source_of
from attrigram.pipeline import compile_sources


def checked(text):
    return compile_sources([source_of(text, "g.asg")]).model.grammars[0]


def test_a_family_scores_like_the_grammar_written_out():
    short = attrigram.loads("""grammar g
        let N = 2
        terminal s[2, N](x) = any
        rule S(variant: id) -> (s[v, k]+ for k in N) @way { variant = v }
          for v in 2
        shared {
          s[v, k].x ~ normal(3 * v + k, 1) for v in 2 for k in N
          rule S: way[0] 0.3, way[1] 0.7
          repeat S.way[v].s[v, 1]: 0.8 for v in 2
        }""")
    long = attrigram.loads("""grammar g
        terminal a(x) = any, b(x) = any, c(x) = any, d(x) = any
        rule S(variant: id) -> a+ b+ [0.3] { variant = 0 } -> c+ d+ [0.7] { variant = 1 }
        shared {
          a.x ~ normal(0, 1); b.x ~ normal(1, 1); c.x ~ normal(3, 1); d.x ~ normal(4, 1)
          repeat S.1.b: 0.8; repeat S.2.d: 0.8
        }""")
    for x in [0.2, 1.0, 0.7], [3.0, 2.0, 4.5, 4.0]:
        ours, theirs = short.recognize(x=x), long.recognize(x=x)
        assert ours.log_likelihood == pytest.approx(theirs.log_likelihood)
        assert ours.attributes == theirs.attributes
    assert [child.name for child in short.recognize(x=[3.0, 4.0]).tree.children] == ["s[1,0]", "s[1,1]"]


def test_rules_come_in_families_and_loops_take_conditions():
    grammar = checked("""grammar g
        terminal a[3]
        rule S -> From[0]
        rule From[i in 3] -> a[j] From[j] for j in [i, i + 1] if j < 3
          -> ()""")
    assert [a.text for a in grammar.rules["From[1]"].alternatives] == ["a[1] From[1]", "a[2] From[2]", "()"]
    assert len(grammar.rules["From[2]"].alternatives) == 2
    assert grammar.symbols == ["a"]


def test_a_repeated_chain_stays_a_group():
    module = attrigram.loads("grammar g\nterminal a[2]\nrule S -> (a[k] for k in 2)+")
    assert [module.recognize("a" * n).status for n in (2, 3, 4)] == ["accepted", "no_parse", "accepted"]


def test_a_grammar_with_free_numbers_is_checked_but_not_compiled():
    text = """grammar g
        terminal a(x, v[2], n: id)
        rule S -> a+ [?] -> () [?0.2]
        class p { prior 0.3 }
        class q { }
        class * { a.(x, v) ~ mixture(2, normal(mean=?, cov=?shared)) by n power ?; a.n ~ categorical(?) }
        errors { delete ?0.1 }"""
    assert checked(text).unfitted
    with pytest.raises(attrigram.GrammarError, match=r"not-fitted(.|\n)*:3:23(.|\n)*attrigram fit"):
        attrigram.loads(text)


def test_surprise_is_read_from_the_stored_scores():
    text = """grammar g
        terminal a
        rule S -> a*
        reject when surprise > 0.7
        """
    with pytest.raises(attrigram.GrammarError, match="attrigram fit"):
        attrigram.loads(text)
    # n tokens score -n / sqrt(n) once the base is taken off.
    text += (
        f"class c {{ surprise(base={math.log(0.5)}, per_token={1 + math.log(0.5)}, scores=[-1, -3], shares=[0, 1]) }}"
    )
    module, records = attrigram.loads(text), [{"symbols": "a" * n} for n in (0, 1, 5, 6, 20)]
    statuses = ["accepted"] * 3 + ["rejected"] * 2
    assert [module.recognize(**record).status for record in records] == statuses
    batch = module.recognize_arrays([0] * 32, [0, 0, 1, 6, 12, 32])
    assert batch.label_index.tolist() == [0, 0, 0, -1, -1]


@pytest.mark.parametrize(
    ("text", "code", "shown"),
    [
        ("rule S -> s[3]", "out-of-range", "3"),
        ("rule S -> s[0, 1]", "bad-index", "s[0, 1]"),
        ("rule S -> s", "bad-index", "s"),
        ("rule S -> a[0.4] -> () [0.6]", "bad-index", "a[0.4]"),
        ("rule S -> (s[k] for k in 1.5)", "bad-index", "1.5"),
        ("rule S -> (s[k] for k in 999999999)", "limit", "for k in 999999999"),
        ("rule S -> s[k] for k in 0", "bad-index", "rule S -> s[k] for k in 0"),
        ("rule S -> (s[j] for k in 3)", "undefined-name", "j"),
        ("rule S -> s[k] [?] for k in 3", "bad-free", "[?]"),
        ("rule S(y) -> a { y = ? }", "bad-free", "?"),
        ("rule S -> s[0]\nshared { s.x ~ normal(2 * ?, 1) }", "bad-free", "?"),
        ("rule S -> s[0]\nshared { s.x ~ normal(?, ?-1) }", "out-of-range", "?-1"),
        ("rule S -> s[0]\nshared { s.x ~ normal(?) by x }", "wrong-type", "x"),
        ("rule S -> s[0]\nshared { s.x ~ normal(0, 1) by symbol }", "bad-free", "by symbol"),
        ("rule S -> s[0]\nshared { s.x ~ mixture(2, normal(0, 1)) }", "bad-density", "mixture(2, normal(0, 1))"),
        ("rule S -> s[0]\nshared { s.y ~ normal(?) }", "undefined-name", "y"),
        ("rule S -> a\nfit smothing=1", "undefined-name", "smothing"),
        ("rule S -> a\nshared { surprise(base=0) }", "bad-surprise", "surprise(base=0)"),
    ],
)
def test_a_fault_is_shown_once_in_the_authors_text(text, code, shown):
    with pytest.raises(attrigram.GrammarError) as caught:
        checked(f"grammar g\nterminal a, s[3](x)\n{text}")
    errors = [each for each in caught.value.diagnostics if each.severity == "error"]
    assert [(each.code, each.span.text) for each in errors] == [(code, shown)]
