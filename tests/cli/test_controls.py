"""No command lets a label, an id or a symbol act on the terminal."""

import re
import subprocess
import sys

import pytest

from tests.terminal import jsonl, run, write

LABEL = "\x1b[31mred\x07\x9b2J\u202e\rx"
RAW = re.compile("[\x1b\x07\x9b\u202e]|\r(?!\n)")
GRAMMAR = 'grammar g\nterminal tap(force) = "tap" | "\\x1b[H"\nrule S -> tap+\nclass * { tap.force ~ normal(?) }\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = [{"label": [LABEL, "b"][i % 2], "id": f"{LABEL}{i}", "symbols": ["tap"], "force": [i]} for i in range(8)]
    write(tmp_path / "d.jsonl", jsonl(*records, {"label": f"{LABEL}!", "id": LABEL, "symbols": [LABEL], "force": [0]}))
    write(tmp_path / "free.asg", GRAMMAR)
    write(tmp_path / "other.asg", "grammar other\nterminal tap(force)\nrule S -> tap\n")
    run("fit", "free.asg", "d.jsonl", "-o", "g.asg")


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize(
    "command",
    [
        "fit free.asg d.jsonl",
        "eval g.asg d.jsonl",
        "eval other.asg d.jsonl",
        "explain g.asg d.jsonl --limit 9",
        "diff other.asg g.asg d.jsonl",
        "run g.asg d.jsonl --format table",
    ],
)
def test_controls_are_shown_as_escapes(folder, command, is_terminal):
    ran = run(*command.split(), is_terminal=is_terminal)
    assert "x1b" in ran.out + ran.err and not RAW.search(ran.out + ran.err)


def test_results_for_a_program_are_exact_and_those_on_a_terminal_are_not_acted_on(folder):
    assert LABEL in run("run", "g.asg", "d.jsonl", "--format", "csv").out
    assert not RAW.search(run("run", "g.asg", "d.jsonl", "--format", "csv", is_terminal=True).out)


def test_a_last_error_is_escaped_too(tmp_path):
    ran = subprocess.run(
        [sys.executable, "-m", "attrigram", "check", f"{LABEL}.asg"], capture_output=True, cwd=tmp_path
    )
    assert b"\\x1b[31m" in ran.stderr and not RAW.search(ran.stderr.decode())


def test_a_label_cannot_add_a_line_to_a_summary(tmp_path):
    records = jsonl(*({"label": "a\nnote: forged", "symbols": "tap", "force": [i]} for i in range(3)))
    assert "\nnote: forged" not in run("fit", write(tmp_path / "g.asg", GRAMMAR), stdin=records).err
