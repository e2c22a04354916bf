"""Spans in what `run` writes."""

import csv
import json

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from attrigram.cli.app import app

GRAMMAR = """
grammar g
input text()
terminal word = any
parts First, Last
rule S(size) -> First Last { size = 1.5 }
rule First -> word [0.75] | word word [0.25]
rule Last -> word [0.5] | word word [0.5]
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "g.asg").write_text(GRAMMAR)
    (tmp_path / "d.jsonl").write_text('{"text": "Ada  van Loon"}\n{"text": "Ada"}\n')
    files = [str(tmp_path / "g.asg"), str(tmp_path / "d.jsonl")]
    return lambda *options: CliRunner().invoke(app, ["run", *files, *map(str, options)], catch_exceptions=False)


def test_json_and_table(run):
    plain, failed = map(json.loads, run().stdout.splitlines())
    assert plain["spans"][1] == {"start": 5, "end": 13, "label": "Last", "text": "van Loon", "attributes": {}}
    assert failed["spans"] == []
    spans = json.loads(run("--probabilities").stdout.splitlines()[0])["spans"]
    assert [span["probability"] for span in spans] == pytest.approx([0.75, 0.75])
    assert "  Last [5:13] 0.7500 van Loon\n" in run("--probabilities", "--format", "table").stdout


def test_a_row_for_each_span(run, tmp_path):
    rows = list(csv.DictReader(run("--format", "csv").stdout.splitlines()))
    assert [(row["id"], row["span.text"]) for row in rows] == [("1", "Ada"), ("1", "van Loon"), ("2", "")]
    for _ in range(2):  # the second replaces the first
        assert run("--probabilities", "-o", tmp_path / "r.parquet").exit_code == 0
    table = pq.read_table(tmp_path / "r.parquet").to_pydict()
    assert table["span.start"] == [0, 5, None]
    assert table["span.probability"][:2] == pytest.approx([0.75, 0.75])
    assert table["attributes.size"] == [1.5, 1.5, None]
