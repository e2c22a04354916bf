"""Parts without a label are named by their content, so that an edit cannot move their numbers."""

import re

import pytest

import attrigram
from attrigram.diagnostics import GrammarError, Report, Source
from attrigram.model.build import build_model
from tests.learn.helpers import fit

HEAD = "grammar g\nterminal a, b, c, s[3, 4]\n"


def alternatives(rule):
    return build_model([Source("g.asg", HEAD + rule)], Report()).grammars[0].start.alternatives


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ('e:a | b c | () | "Send Fine" | a a @twice', "a b_c empty Send_Fine twice"),
        ('"+" | "<=" | "1" | "if" | "é" | "→" | " "', "plus less_equals _1 if_ é u2192 space"),
        ("(s[v, k]+ for k in 4) for v in 2", "s_0 s_1"),
        ("a | xs:a+ | a*", "a_DIGEST xs_a_plus a_star"),
        ("a | a | b", "a_1_of_2 a_2_of_2 b"),
        ("a b @a | a", "a a_DIGEST"),
        ('a b | "a_b"', "a_b_DIGEST a_b_DIGEST"),
        ("(a | b)+ | c (a | b) | ops:(a | b)", "group c_group ops"),
        ('"supercalifragilistic" "expialidocious" a', "supercalifragilistic_DIGEST"),
    ],
)
def test_the_names_of_alternatives(rule, names):
    found = [alternative.label for alternative in alternatives(f"rule S -> {rule}")]
    assert len(set(found)) == len(found)
    assert re.fullmatch(names.replace("DIGEST", "[0-9a-f]{4,6}"), " ".join(found))


@pytest.mark.parametrize(
    ("items", "names"),
    [
        ('a+ "x"* (b | c)', "a x group"),
        ("(a | b) (b c)+", "a_or_b b_c_plus"),
        ("a+ b a* a", "a_plus b a_star 4"),
        ("a+ b a+", "a_plus_1_of_2 b a_plus_2_of_2"),
    ],
)
def test_the_names_of_items(items, names):
    assert [item.name for item in alternatives(f"rule S -> {items}")[0].items] == names.split()


def test_layout_and_probabilities_are_no_part_of_a_name():
    one = alternatives('rule S -> ("x" [0.5] | b [0.5]) where 1 < 2 | ("x" | b) where 2 < 3')
    other = alternatives("rule S -> ( 'x' [0.1]|b [0.9] ) where 1<2 # first\n | ('x' | b) where 2 < 3")
    assert [each.label for each in one] == [each.label for each in other]


SHOP = """grammar shop
rule Visit -> "in"? Step+ ("out" | "lost")
rule Step
  -> "view"
  -> "buy" "pay"*
"""
VISITS = {"browser": ["in view view view lost", "view view out"], "buyer": ["buy pay pay buy out", "in view buy out"]}
RECORDS = [{"label": label, "symbols": each} for label in VISITS for each in VISITS[label]]


def scores(text):
    module = attrigram.loads(text)
    return [module.recognize(record["symbols"]).log_likelihood for record in RECORDS]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('  -> "view"', '  -> "search"\n  -> "view"'),
        ('  -> "view"\n  -> "buy" "pay"*', '  -> "buy" "pay"*\n  -> "view"'),
        ('("out" | "lost")', '("crash" | "lost" | "out")'),
        ("Step+ (", "steps:Step+ ("),
    ],
)
def test_fitted_numbers_stay_with_their_parts(old, new):
    fitted = fit(SHOP, RECORDS).text
    assert old in fitted and scores(fitted.replace(old, new)) == scores(fitted)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('  -> "view"\n', "", "`Step` has no alternative `view`"),
        ('  -> "view"', '  -> "view"+\n  -> "view"', "`view` fits 2 alternatives of `Step`"),
        ('  -> "view"', '  -> "zoom" @view\n  -> "view"', "`view` fits 2 alternatives of `Step`"),
        ('-> "in"?', '-> "ad"? "in"?', "`Visit` has no alternative `in_Step_group`"),
    ],
)
def test_an_edit_that_would_move_numbers_is_an_error(old, new, message):
    with pytest.raises(GrammarError, match=message):
        attrigram.loads(fit(SHOP, RECORDS).text.replace(old, new))


@pytest.mark.parametrize(("numbers", "refit"), [(("?", "?", "?"), False), ((0.5, 0.5, 0.5), True)])
def test_fit_replaces_the_authors_positions(numbers, refit):
    block = "shared {{ rule Step: 2 {}, 1 {}; repeat Step.2.2: {}; rule Visit.1.3: ? }}".format(*numbers)
    text = fit(SHOP + block, RECORDS, refit=refit, smoothing=0).text
    assert "rule Step: buy_pay 0.3333, view 0.6667; repeat Step.buy_pay.pay: 0.4;" in text
    assert "rule Visit.in_Step_group.group: out 0.75, lost 0.25" in text


def test_a_new_alternative_is_learned_by_a_refit():
    edited = fit(SHOP, RECORDS).text.replace('  -> "view"', '  -> "search"\n  -> "view"')
    records = [*RECORDS, {"label": "browser", "symbols": "search search search view out"}]
    text = fit(edited.replace("rule Step: ", "rule Step: search ?, "), records, refit=True, smoothing=0).text
    assert "rule Step: search 0.3333, view 0.6667" in text


def test_stored_scores_do_not_outlive_the_numbers_that_gave_them():
    fitted = fit(SHOP + "reject when surprise > 0.99", RECORDS, smoothing=0).text
    attrigram.loads(fitted.replace("prior 0.5", "prior 2").replace("out 0.5, lost 0.5", "lost 1/2, out 0.50"))
    edited = fitted.replace("out 0.5, lost 0.5", "out 0.99, lost 0.01")
    with pytest.raises(GrammarError, match="the numbers of class browser have changed"):
        attrigram.loads(edited)
    renewed = fit(edited, RECORDS).text
    assert "out 0.99, lost 0.01" in renewed
    assert attrigram.loads(renewed).recognize("in view view view lost").status == "accepted"
