"""`explain`: that the factors are the right ones, and add up."""

import json
import math
import sys

import pytest
from scipy import stats

from attrigram import loads
from attrigram.modules.loading import model_in
from attrigram.report.explain.explanation import explain
from attrigram.report.explain.page import explanation_page
from attrigram.report.explain.text import explanation_text
from tests.properties.cases import make_case
from tests.properties.profiles import PROFILES
from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, ROOT, jsonl, run, write

approx = pytest.approx


def explained(grammar, against=None, **record):
    return explain(model_in(loads(grammar)), "here", "1", record, against)


def logs(rows):
    return {row.name: row.logs for row in rows}


def check_sums(found):
    for side, account in enumerate(found.accounts):
        assert math.fsum(row.logs[side] for row in found.rows) == approx(account.score, rel=1e-9, abs=2e-9)
    for row in (row for row in found.rows if row.parts):
        assert [math.fsum(each) for each in zip(*(part.logs for part in row.parts))] == approx(row.logs, 1e-6, 1e-6)


def check_case(case):
    module = loads(str(case.grammar))
    for record, expected in zip(case.records, case.expected):
        found = explain(model_in(module), "here", "1", record)
        check_sums(found)
        if expected.winner is not None:
            winner = found.accounts[0]
            assert winner.member.name == expected.winner
            assert winner.score - winner.member.log_prior == approx(
                expected.log_likelihood[expected.winner], 1e-6, 1e-6
            )
            # The last row must not hide a factor that was missed.
            rest = logs(row for row in found.rows if row.kind == "others")
            rest = sum(each[0] for each in rest.values())
            assert rest == 0 if expected.derivations == 1 or winner.member.is_least_squares else rest >= 0
        assert explanation_text(found) and explanation_page("m", [found])
        json.dumps(found.to_dict() | {"tree": None}, allow_nan=False)


@pytest.mark.parametrize("profile", list(PROFILES)[::4])
def test_random_grammars_add_up_to_the_reference(profile):
    check_case(make_case(profile, 0))


def test_each_factor_of_a_lean_module():
    found = explained(CHROMOSOME.read_text(), symbols="dbabcbab" * 2, length=[None, 3.0] * 4 + [None, 2.0] * 4)
    median = stats.multivariate_normal([2.5, 2.5], [[0.25, 0.15], [0.15, 0.25]]).logpdf([3, 2])
    halves = [
        stats.norm(*a).pdf(3) * stats.norm(*b).pdf(2) for a, b in [((3.5, 0.3), (1.5, 0.2)), ((1.5, 0.2), (3.5, 0.3))]
    ]
    assert logs(found.rows) == {
        "prior": approx([math.log(0.4), math.log(0.3)]),
        "density (left, right)": approx([median, math.log(sum(halves) / 2)]),
    }
    left, right = found.rows[1].parts
    assert left.logs[0] == approx(stats.norm(2.5, 0.5).logpdf(3))
    assert right.logs[0] == approx(stats.norm(2.5 + 0.6 * 0.5, 0.5 * 0.8).logpdf(2))
    assert left.notes[0] == "3 (+1.00 sd)"


def test_a_sum_over_derivations_with_a_power():
    grammar = "grammar g\nterminal n(v)\nrule S -> S S [0.3] -> n [0.7]\nshared { n.v ~ normal(0, 1) power 0.5 }"
    found = logs(explained(grammar, symbols="nnnn", v=[0, 1, 2, 3]).rows)
    assert found["other derivations"] == approx([math.log(5)])
    assert found["rule S"] == approx([3 * math.log(0.3) + 4 * math.log(0.7)])
    assert found["density n.v"] == approx([0.5 * stats.norm.logpdf([0, 1, 2, 3]).sum()])


def test_a_sum_over_rotations():
    found = logs(explained('grammar g\nrule S -> "a" "b" "a" "b"\ncyclic', symbols="baba").rows)
    assert found == {
        "prior": [0],
        "rotation": approx([-math.log(4)]),
        "other derivations and rotations": approx([math.log(2)]),
    }


def test_edits_and_two_grammars():
    first = 'grammar g\nrule S -> "a" "b" "c"\nerrors { substitute 0.2 }\n'
    found = explained(first + 'grammar h\nrule S -> "a" T "c"\nrule T -> "a" [0.01] -> "b" [0.99]', symbols="aac")
    assert [account.member.name for account in found.accounts] == ["g", "h"]
    assert logs(found.rows)["substitute"] == approx([math.log(0.1), 0])
    assert logs(found.rows)["rule T"] == approx([0, math.log(0.01)])
    assert found.by_token == approx([math.log(0.8), math.log(0.1 / 0.01), math.log(0.8)])
    assert "token 2 (a) stands for b" in explanation_text(found)


def test_measures_and_ids_at_the_root():
    grammar = """grammar g
    terminal a(x)
    measure shape = profile(x, 12)
    measure size: id = floor(count())
    rule S -> a+
    class p { shape ~ normal(mean=ZEROS, sd=ONES); size ~ categorical({12: 0.9, 13: 0.1}) }
    class q { shape ~ 0.5 * normal(mean=ONES, sd=ONES) + 0.5 * normal(mean=ZEROS, sd=ONES)
              size ~ categorical({12: 0.2, 13: 0.8}) }
    """.replace("ZEROS", str([0] * 12)).replace("ONES", str([1] * 12))
    found = explained(grammar, symbols="a" * 12, x=[0.0] * 11 + [3.0])
    check_sums(found)
    assert logs(found.rows)["density size"] == approx([math.log(0.9), math.log(0.2)])
    assert [part.name for part in found.rows[2].parts] == [f"shape[{i}]" for i in range(12)]
    assert "component 2 of 2" in explanation_text(found)


def test_numbered_densities_share_a_row():
    names = [f"case_{i}" for i in range(9)]
    laws = "; ".join(f"{name} ~ categorical({{1: 0.25, 2: 0.75}})" for name in names)
    grammar = f"grammar g\ngiven {': id, '.join(names)}: id\nrule S -> ()\nshared {{ {laws} }}"
    _, row = explained(grammar, symbols="", **dict.fromkeys(names, 1)).rows
    assert (row.name, row.logs) == ("density case_*", approx([9 * math.log(0.25)]))
    assert [(part.name, part.note) for part in row.parts] == [(name, "is 1") for name in names]


def test_how_far_a_pattern_got():
    ran = run("explain", CHROMOSOME, stdin=jsonl({"symbols": "dacadaxa"}))
    assert ran.status == 0
    assert ran.out.splitlines()[1:] == [
        "token 6: found 'a', expected 'b'; it read 5 of 8 tokens",
        "  d a c a d a x a",
        "            ^",
    ]


@pytest.mark.parametrize(
    ("statement", "symbols", "start", "read", "cause"),
    [
        ("errors { substitute 0.1; limit 1 }", "abxx", 0, 2, "token 3: found 'x', expected 'c'"),
        ("cyclic", "bcxa", 3, 3, "token 3: found 'x', expected 'd'"),
    ],
)
def test_how_far_it_got_where_it_may_be_changed(statement, symbols, start, read, cause):
    (failure,) = explained(f'grammar g\nrule S -> "a" "b" "c" "d"+\n{statement}', symbols=symbols).failures
    assert (failure.start, failure.read) == (start, read) and failure.message.endswith(cause)


def test_what_rules_a_class_out():
    found = explained("grammar g\nterminal a(v)\nrule S(v) -> a where v > 3", symbols="a", v=[1])
    assert [row.name for row in found.rows if row.logs == [-math.inf]] == ["guard where v > 3 of S"]
    assert "S [0:1] v=1" in explanation_text(found)
    found = explained(CHROMOSOME.read_text(), "submedian", symbols="dbabcbabdaca", length=[None, 4.5] * 6)
    assert found.accounts[1].member.name == "submedian"
    assert logs(found.rows)["rule S"] == [approx(math.log(0.4)), -math.inf]


def test_which_condition_held():
    grammar = "grammar g\nterminal a(v)\nrule S(v) -> a\nreject when tokens > 5\nreject when v > 2"
    assert explained(grammar, symbols="a", v=[3]).to_dict()["conditions"] == [
        {"text": "tokens > 5", "holds": False, "values": {"tokens": 1}},
        {"text": "v > 2", "holds": True, "values": {"v": 3}},
    ]


@pytest.mark.parametrize("rules", ['"(" S ")" -> "x"', '"(" S -> ")" S -> "x" S -> ()'])
def test_a_tree_5000_deep(rules, tmp_path):
    grammar, limit = write(tmp_path / "g.asg", f"grammar g\nrule S -> {rules}"), sys.getrecursionlimit()
    data = write(tmp_path / "d.jsonl", jsonl({"symbols": "(" * 5000 + "x" + ")" * 5000 * rules.endswith('"x"')}))
    assert len(run("explain", grammar, data).out.splitlines()) < 60
    assert run("explain", grammar, data, "--json").out.count('"name": "S"') > 5000
    assert run("explain", grammar, data, "-o", tmp_path / "a.html").status == 0
    assert (tmp_path / "a.html").stat().st_size < 1e6
    assert sys.getrecursionlimit() == limit


def test_200_classes_stay_short():
    classes = "".join(f"class c{i} {{ w ~ normal({i}, 1) }}\n" for i in range(200))
    found = explained(f"grammar g\ngiven w\nrule S -> ()\n{classes}", symbols="", w=7.2, label="c150")
    lines = explanation_text(found).splitlines()
    assert len(lines) < 20 and lines[0].startswith("1: c7,") and any(line.startswith("151  c150") for line in lines)


def test_a_chain_of_300_states_stays_short():
    chain = "grammar g\nterminal s[300](x) = any\nrule S -> (s[k]+ for k in 300)\nshared { s.x ~ normal(0, 1) }"
    found = explained(chain, x=[0.5] * 302)
    assert len(explanation_text(found).splitlines()) < 60
    assert list(logs(found.rows)) == ["prior", "repeat S.*.s[*]", "density s[*].x", "other derivations"]
    assert found.rows[-1].logs == approx([math.log(math.comb(301, 2))])


def test_json_and_the_choice_of_records():
    ids = [record["id"] for record in run("run", CHROMOSOME, CHROMOSOME_DATA).records]
    module = ROOT / "generated" / "chromosome.py"
    first = run("explain", module, CHROMOSOME_DATA, "--json")
    assert [each["id"] for each in first.records] == ids[:1] and "--id" in first.err
    assert sum(row["logs"][0] for row in first.records[0]["factors"]) == approx(first.records[0]["scores"][0])
    assert [each["id"] for each in run("explain", module, CHROMOSOME_DATA, "--json", "--id", ids[2]).records] == [
        ids[2]
    ]


@pytest.mark.parametrize(
    ("options", "stdin", "status", "message"),
    [
        (["--id", "z"], "{}", 1, "no record has the id 'z'"),
        (["--against", "medain"], "{}", 1, "did you mean `median`?"),
        ([], "", 1, "there are no records"),
        ([], "nonsense", 1, "<stdin>:1: this is not JSON"),
        ([], '{"symbols": "db"}', 1, "<stdin>:1: token 2: `length` is missing"),
        (["-o", "a.png"], "{}", 2, "FILE.html"),
    ],
)
def test_bad_input(options, stdin, status, message):
    ran = run("explain", CHROMOSOME, *options, stdin=stdin)
    assert ran.status == status and message in ran.err
