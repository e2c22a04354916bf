"""Ids that only tell examples apart stay out of a fitted grammar."""

import pytest

import attrigram
from tests.learn.helpers import fit

GIVEN = 'grammar g\ngiven account: id, kind: id, x\nrule S -> "pay"\n'
TOKENS = "grammar g\nterminal a(account: id) = any, b(account: id) = any\nrule S -> (a | b)+\n"


def payments(once):
    """Of the values seen once, nine in ten are fraud."""
    rows = [("fraud" if i % 10 else "routine", f"ACCT-{i}") for i in range(once)]
    rows += [("routine", "payroll")] * 30 + [("fraud", "casino")] * 4
    return [
        {"label": label, "symbols": "pay", "account": account, "kind": 1, "x": i % 7}
        for i, (label, account) in enumerate(rows)
    ]


@pytest.mark.parametrize(
    "block",
    [
        "class * { account ~ categorical(?) }",
        "shared { account ~ categorical(?) }",
        "class * { (account, kind) ~ categorical(?) }",
        "class * { account ~ categorical(?) by kind }",
        "class * { account ~ mixture(2, categorical(?)) }",
        "class * { x ~ normal(?) by account }",
        "class * { x ~ normal(?) by (account, kind) }",
        "fit smoothing=0\nclass * { account ~ categorical(?) }",
        "fit objective=conditional\nclass * { account ~ categorical(?) }",
    ],
)
def test_values_seen_once_are_not_written(block):
    fitted = fit(GIVEN + block, payments(40))
    assert "ACCT" not in fitted.text and "payroll" in fitted.text and "casino" in fitted.text
    assert "40 values of `account" in fitted.summary()
    assert attrigram.loads(fitted.text).recognize("pay", account="new", kind=1, x=3).label


def test_states_that_share_a_token_do_not_hide_that_it_is_seen_once():
    records = [each | {"symbols": ["pay"], "account": [each["account"]]} for each in payments(40)]
    text = fit(TOKENS + "class * { a.account ~ categorical(?); b.account ~ categorical(?) }", records).text
    assert "ACCT" not in text and "payroll" in text


@pytest.mark.parametrize("density", ["t.account ~ categorical(?)", "t.x ~ normal(?) by account"])
def test_a_value_on_every_token_of_one_example_is_seen_once(density):
    tokens = [{"symbols": "t t t", "account": [each["account"]] * 3, "x": [0, 1, each["x"]]} for each in payments(40)]
    records = [each | own for each, own in zip(payments(40), tokens)]
    text = fit(f"grammar g\nterminal t(account: id, x)\nrule S -> t+\nclass * {{ {density} }}", records).text
    assert "ACCT" not in text and "payroll" in text and "casino" in text


def test_a_new_value_speaks_for_the_class_that_had_most_such():
    module = attrigram.loads(fit(GIVEN + "class * { account ~ categorical(?) }", payments(40), smoothing=0).text)
    assert module.recognize("pay", account="new", kind=1, x=0).posterior["fraud"] == pytest.approx(0.9, abs=1e-3)


def test_nothing_but_values_seen_once():
    text = fit(GIVEN + "class * { account ~ categorical(?) }", payments(40)[:40]).text
    assert "ACCT" not in text
    assert attrigram.loads(text).recognize("pay", account="new", kind=1, x=0).label == "fraud"


def test_a_few_values_seen_once_are_kept():
    assert "ACCT-2" in fit(GIVEN + "class * { account ~ categorical(?) }", payments(3)).text
