"""Ids and guards that depend on unscored values do not bend a sample toward what is easy to hit."""

from collections import Counter

import pytest

import attrigram
from tests.terminal import run, write

KIND = 'kind = "rare" if 250 < t.v < 251 else "high" if t.v > 1000 and t.w < -3 else "usual"'
TABLE = 'categorical({"rare": 0.4, "high": 0.3, "usual": 0.3})'


@pytest.fixture
def sample(tmp_path):
    def call(rules, count):
        path = write(tmp_path / "g.asg", f"grammar g\nterminal t(v, w)\n{rules}")
        module = attrigram.load(path)
        records = run("sample", path, "-n", count, "--seed", 1).records
        results = [module.recognize(each["symbols"], v=each["v"], w=each["w"]) for each in records]
        assert [result.status for result in results] == ["accepted"] * count
        return results

    return call


def shares(values):
    counts = Counter(values)
    return {value: count / counts.total() for value, count in counts.items()}


def test_an_id_that_is_hard_to_hit_gets_its_share(sample):
    results = sample(f"rule S(kind: id) -> t {{ {KIND} }}\nshared {{ kind ~ {TABLE} }}", 600)
    found = shares(result.attributes["kind"] for result in results)
    assert found == pytest.approx({"rare": 0.4, "high": 0.3, "usual": 0.3}, abs=0.06)


def test_an_id_at_every_node_does_not_shorten_the_patterns(sample):
    rules = f"rule S -> X+\nrule X(kind: id) -> t {{ {KIND} }}\nshared {{ repeat S.X.X: 0.8; X.kind ~ {TABLE} }}"
    nodes = [node for result in sample(rules, 150) for node in result.tree.children]
    assert len(nodes) / 150 == pytest.approx(5, abs=1)
    assert shares(node.attributes["kind"] for node in nodes)["rare"] == pytest.approx(0.4, abs=0.06)


def test_a_guard_at_every_node_does_not_shorten_the_patterns(sample):
    rules = "rule S -> X+\nrule X -> t where 20 < t.v < 21 and t.w < -t.v\nshared { repeat S.X.X: 0.8 }"
    assert sum(len(result.tree.children) for result in sample(rules, 150)) / 150 == pytest.approx(5, abs=1)


def test_a_long_pattern_is_repaired(sample):
    rules = f"rule S -> (X for k in 150)\nrule X(kind: id) -> t {{ {KIND} }}\nshared {{ X.kind ~ {TABLE} }}"
    (result,) = sample(rules, 1)
    assert shares(node.attributes["kind"] for node in result.tree.children)["rare"] == pytest.approx(0.4, abs=0.15)


def test_a_count_of_nodes_reaches_its_extremes(sample):
    rules = """rule S(n: id) -> xs:Y { n = xs.n }
rule Y(n: id) -> a:X b:X c:X d:X e:X f:X { n = a.n + b.n + c.n + d.n + e.n + f.n }
rule X(n: id) -> t { n = 1 if 7 < t.v < 8 else 0 }
shared { n ~ categorical({0: 0.25, 6: 0.25, 9: 0.5}) }"""
    found = shares(result.attributes["n"] for result in sample(rules, 150))
    assert found == pytest.approx({0: 0.5, 6: 0.5}, abs=0.12)
