"""Without the `tables` extra."""

import json
import sys

import pytest

from attrigram.data.arrow import _has_arrow_here
from tests.terminal import jsonl, run, write


@pytest.fixture
def grammar(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "msgspec", None)
    _has_arrow_here.cache_clear()
    yield write(tmp_path / "g.asg", 'grammar g\nrule S -> "a"+')
    _has_arrow_here.cache_clear()


def test_a_large_file_is_still_read_and_the_extra_is_named_once(grammar):
    status, out, err = run("run", grammar, stdin=jsonl(*[{"symbols": "a" * 300}, {"symbols": "b"}] * 8000))
    assert (status, err.count("pip install msgspec")) == (0, 1)
    assert [json.loads(line)["status"] for line in out.splitlines()] == ["accepted", "no_parse"] * 8000


def test_parquet_names_what_to_install(grammar, tmp_path):
    status, _, err = run("run", grammar, write(tmp_path / "data.parquet", ""))
    assert status == 1
    assert "data.parquet: Parquet needs the `tables` extra: run `pip install msgspec`" in err
