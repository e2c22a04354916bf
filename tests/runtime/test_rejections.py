"""Each figure that `reject when` can read, on every engine, for one pattern and in a batch."""

import csv
import io
import json

import numpy as np
import pytest

import attrigram
from tests.terminal import run, write

GRAMMAR = """grammar g
given limit
terminal b(v)
rule S(u, w) -> x:b xs:b+ { u = x.v; w = sum(xs.v) }
class near { (u, w) ~ normal(mean=[0, 0], sd=[2, 1], corr=0.5) }
class far { (u, w) ~ normal(mean=[50, 50], sd=[2, 1]) }
"""


@pytest.mark.parametrize(
    ("figure", "value"),
    [("distance", 2), ("posterior", 1), ("log_likelihood", -5.7735), ("tokens", 3), ("edits", 0), ("w", -1)],
)
def test_a_figure(figure, value):
    text = f"{GRAMMAR}reject when {figure} > limit"
    records = [{"symbols": "bbb", "v": [2, 0, -1], "limit": value + gap} for gap in (-0.001, 0.001)]
    for engine in attrigram.engines(text):
        module = attrigram.loads(text, engine=engine)
        assert [module.recognize(**record).status for record in records] == ["rejected", "accepted"]
        assert module.recognize_batch(records * 100).label_index.tolist() == [-1, 0] * 100


CLAIMS = """grammar claims
terminal file(optional clerk: id), pay(optional euros, optional at[2]), other = else
rule Claim -> (file | pay | other)+
reject "unknown steps" when unknown() > tokens / 2
reject "no amount" when missing(euros, of="pay") > 0
reject when sum(euros) > 500
reject "stranger" when unknown(clerk, ["ann", 7]) > 0
reject "far" when max(mean(at, default=0)) > 9 or count(of="file") > 2
"""
CASES = [
    ({"symbols": ["file", "zz", "pay"], "euros": [None, None, 5], "clerk": [7, None, None]}, []),
    ({"symbols": ["zz", "yy", "zz", "pay"]}, ["unknown steps", "no amount"]),
    ({"symbols": ["pay", "pay"], "euros": [300, 201]}, ["sum(euros) > 500"]),
    ({"symbols": ["file", "file"], "clerk": ["ann", "bob"]}, ["stranger"]),
    ({"symbols": ["pay", "pay"], "euros": [1, 2], "at": [[0, 9], [1, 10]]}, ["far"]),
    ({"symbols": ["file"] * 3}, ["far"]),
]
RECORDS = [record for record, _ in CASES]
REASONS = [reasons for _, reasons in CASES]


@pytest.mark.parametrize("engine", attrigram.engines(CLAIMS))
def test_every_rule_that_holds_is_a_reason(engine):
    module = attrigram.loads(CLAIMS, engine=engine)
    assert [module.recognize(**record).reasons for record in RECORDS] == REASONS
    batch = module.recognize_batch(RECORDS * 30)
    assert batch.label_index.tolist() == [0, -1, -1, -1, -1, -1] * 30
    assert [result.reasons for result in batch[:6]] == REASONS


def test_the_message_tells_of_the_first():
    module = attrigram.loads(CLAIMS)
    assert [module.recognize(**record).message for record in RECORDS[1:5]] == [
        "unknown steps: 'zz', 'yy'",
        "`reject when sum(euros) > 500` holds",
        "stranger: 'bob'",
        'far: `max(mean(at, default=0)) > 9 or count(of="file") > 2` holds, with mean(at, default=0) = [0.5, 9.5], '
        'count(of="file") = 0',
    ]


def test_arrays_streams_and_scans():
    module = attrigram.loads(CLAIMS)
    pay = module.SYMBOLS.index("pay")
    batch = module.recognize_arrays([pay, -1, -1, pay], [0, 1, 4], euros=np.array([5, np.nan, np.nan, 600]))
    assert [result.reasons for result in batch] == [[], ["unknown steps", "sum(euros) > 500"]]
    stream = module.stream()
    stream.push("pay")
    assert stream.result().reasons == ["no amount"]
    module = attrigram.loads('grammar g\nrule S -> "a" "b"+\nreject "long" when count(of="b") > 2')
    found = module.scan("xxxxxxabbxxxxxabbbbxxxx", threshold=0)
    assert [each.reasons for each in found] == [[], ["long"]]


def test_a_symbol_is_known_only_to_the_grammar_that_names_it():
    module = attrigram.loads(
        "grammar one\nterminal t = any\nrule S -> t+\nshared { t.symbol ~ categorical({'a': 0.9}, other=0.1) }\n"
        'reject "unknown" when unknown() > 0\ngrammar two\nrule S -> "b" "c"'
    )
    assert [module.recognize(text).reasons for text in ("aa", "ab")] == [[], ["unknown"]]
    assert module.recognize_batch([{"symbols": "aa"}, {"symbols": "ab"}] * 60).label_index.tolist() == [0, -1] * 60


def test_the_authors_names_hide_the_summaries():
    module = attrigram.loads(
        "grammar g\n```python\ndef missing(x):\n    return x > 5\n```\nterminal t(v[2], w)\nrule S(v[2], w) -> x:t t "
        '{ v = x.v; w = x.w }\nreject "own" when max(v) > 3 or missing(w)\nreject "tokens" when max(w) > 3'
    )
    assert module.recognize("tt", v=[[1, 2], [9, 9]], w=[1, 4]).reasons == ["tokens"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('reject "a" when tokens > 1\nreject "a" when tokens > 2', "the rule `a`"),
        ('reject "" when tokens > 1', "name is empty"),
        ("reject when v > 1", "has a value for each token"),
        ("reject when missing(w) > 1", "no attribute called `w`"),
        ("reject when unknown(v, [1]) > 1", "no id called `v`"),
        ("reject when profile(v, 2)[0] > 1", "cannot call `profile`"),
        ("reject when mean(v, part=[0, 0.5]) > 1", "cannot use `part=`"),
    ],
)
def test_a_bad_rule(rules, message):
    with pytest.raises(attrigram.GrammarError, match=message):
        attrigram.loads(f"grammar g\nterminal t(v)\nrule S -> t+\n{rules}")


def test_the_commands_give_the_reasons(tmp_path):
    grammar = write(tmp_path / "g.asg", CLAIMS)
    data = write(tmp_path / "d.jsonl", "".join(json.dumps(record | {"label": "claims"}) + "\n" for record in RECORDS))
    lines = run("run", grammar, data, "--format", "jsonl").out.splitlines()
    assert [json.loads(line).get("reasons", []) for line in lines] == REASONS
    rows = csv.DictReader(io.StringIO(run("run", grammar, data, "--format", "csv").out))
    assert [json.loads(row["reasons"] or "[]") for row in rows] == REASONS
    assert "unknown steps: 'zz', 'yy'; also no amount" in run("run", grammar, data, "--format", "table").out
    explained = run("explain", grammar, data, "--id", "2").out
    assert '`reject "unknown steps" when unknown() > tokens / 2` holds: unknown() = 3, tokens = 4' in explained
    assert json.loads(run("eval", grammar, data, "--json").out)["causes"]["rejected: far"] == 2
    edited = write(tmp_path / "edited.asg", CLAIMS.replace("tokens / 2", "tokens / 3"))
    modules = [tmp_path / "old.py", tmp_path / "new.py"]
    for source, module in zip([grammar, edited], modules):
        run("compile", source, "-o", module)
    for sides in [grammar, edited], modules:
        assert "unknown() > tokens / 3" in run("diff", *sides).out
