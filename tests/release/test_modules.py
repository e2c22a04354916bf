"""A module of release 0.1.0 runs under `run`, `eval` and `scan`. The other commands say to compile it again."""

import json
from pathlib import Path

import pytest

import attrigram
from attrigram.version import __version__
from tests.terminal import jsonl, run, write

GRAMMAR = Path(__file__).parent / "modules" / "knocks.asg"
OLD = GRAMMAR.with_suffix(".py")
RECORDS = [
    {"id": "soft", "label": "polite", "symbols": "tap tap pause", "force": [1.5, 2.5, None]},
    {"label": "urgent", "symbols": "tap pause", "force": [7, None], "hour": 3},
    {"label": "urgent", "symbols": "tap pause", "force": [30, None]},
    {"label": "polite", "symbols": "pause"},
    {"label": "polite", "symbols": "tap pause", "force": ["hard", None]},
]
TABLE = "id,symbol,force,label\nx,tap,7,urgent\nx,pause,,urgent\ny,tap,2,polite\ny,pause,,polite\n"


@pytest.fixture(params=["0.1.0", "9.0.0"])
def module(request, tmp_path):
    """The second is this release's module under a later version."""
    if request.param == "0.1.0":
        return OLD
    return write(tmp_path / "later.py", attrigram.compile(GRAMMAR).replace(__version__, "9.0.0"))


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "d.jsonl", jsonl(*RECORDS) + "{oops\n")


def test_run_gives_what_the_grammar_gives(module, data):
    old, new = (run("run", model, data, "--tree", "--count").records for model in (module, GRAMMAR))
    assert [row["status"] for row in old] == ["accepted", "accepted", "rejected", "no_parse", "invalid", "invalid"]
    for one, other in zip(old, new, strict=True):
        for key in "id", "status", "label", "attributes", "tree", "derivations":
            assert one[key] == other[key]
        assert one["posterior"] == pytest.approx(other["posterior"])
    assert old[4]["message"].startswith(f"{data}:5: token 1")


def test_a_table_is_read_by_the_columns_that_the_module_declares(module, tmp_path):
    done = run("run", module, write(tmp_path / "d.csv", TABLE), "--jobs", 2)
    assert [(row["id"], row["label"]) for row in done.records] == [("x", "urgent"), ("y", "polite")]


def test_eval_gives_the_same_figures(module, data):
    old, new = (json.loads(run("eval", model, data, "--json").out) for model in (module, GRAMMAR))
    assert old["accuracy"] == new["accuracy"] == pytest.approx(2 / 6)
    assert old["log_loss"] == pytest.approx(new["log_loss"])


def test_scan_finds_the_same_spans(module, tmp_path):
    record = {"symbols": "x " * 30 + "tap tap pause" + " x" * 30, "force": [None] * 30 + [6, 7] + [None] * 31}
    data = write(tmp_path / "long.jsonl", json.dumps(record))
    old, new = (run("scan", model, data).records[0] for model in (module, GRAMMAR))
    assert old["symbols"] == new["symbols"] == ["urgent"] and old["start"] == new["start"] == [30]


@pytest.mark.parametrize("command", ["explain", "sample", "draw", "tokens", "eval", "diff"])
def test_a_command_that_needs_more_says_to_compile_again(module, data, tmp_path, command):
    further = {"sample": [], "draw": ["-o", tmp_path / "a.svg"], "diff": [GRAMMAR]}.get(command, [data])
    done = run(command, module, *further, *["--report", tmp_path / "r.html"] * (command == "eval"))
    assert done.status == 1 and "compile it again" in done.err and "Traceback" not in done.err


def test_the_api_loads_it_as_it_is(tmp_path):
    assert attrigram.load(OLD).recognize("tap pause", force=[7, None]).label == "urgent"
    records = attrigram.read(write(tmp_path / "d.csv", TABLE), model=attrigram.load(OLD))
    assert [record["force"] for record in records] == [[7, None], [2, None]]
