"""Modules and fitted files do not depend on the version of Python, or on what hosts it."""

import builtins
import functools
import math
import operator

import pytest

from attrigram.diagnostics import printable
from attrigram.files import source_of
from attrigram.pipeline import compile_sources
from tests.learn.helpers import fit

GRAMMAR = """grammar g
given display = 1
```python
import imp
```
terminal t(v)
rule S(a) -> xs:t+ { a = sum(xs.v) * display }
class "\U0001fae8" { a ~ normal(sum([0.1, 0.2, 0.3]), mean([0.1, 0.2, 0.3])) }
"""
PACKED = GRAMMAR + "".join(f"class c{k} {{ a ~ normal({k}, 1) }}\n" for k in range(700))


def module(text):
    return compile_sources([source_of(text, "g.asg")]).text


def plain_sum(values, start=0):
    return functools.reduce(operator.add, values, start)


def compensated_sum(values, start=0):
    values = [start, *values]
    is_float = {float} <= set(map(type, values)) <= {int, float} and all(map(math.isfinite, values))
    return math.fsum(values) if is_float else plain_sum(values[1:], start)


def test_either_sum_gives_the_same_bytes(monkeypatch):
    free = (
        "grammar g\nterminal t[2](v) = any\nrule S -> (t[0] | t[1])+\nshared { t.v ~ normal(?); rule S.group.group: ? }"
    )
    records = [{"label": "abc"[i % 3], "v": [i % 5 / 7, i % 3 / 3, i % 2 * 2.1]} for i in range(12)]
    found = []
    for function in plain_sum, compensated_sum:
        monkeypatch.setattr(builtins, "sum", function)
        found.append((module(PACKED), fit(free, records).text))
    assert found[0] == found[1]


def test_a_hosts_builtins_change_no_name(monkeypatch):
    before = module(GRAMMAR)
    monkeypatch.setattr(builtins, "display", print, raising=False)
    assert module(GRAMMAR) == before


@pytest.mark.parametrize("text", [GRAMMAR, PACKED], ids=["plain", "packed"])
def test_what_only_some_versions_know_is_treated_alike(text):
    found = module(text)
    assert "\U0001fae8" in found and "\\ud83e" not in found.lower()
    assert " imp" in next(line for line in found.splitlines() if line.startswith("Needs"))


def test_what_is_invisible_is_escaped():
    assert printable("a\x1b\u202e\u200b\xa0\ue000 é") == "a\\x1b\\u202e\\u200b\\xa0\\ue000 é"
