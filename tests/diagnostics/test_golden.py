"""Each grammar in bad/ has its diagnostics beside it, and a namesake in good/ that is mended as they advise.

After changing a message, run with UPDATE_GOLDEN=1 and read the diff.
"""

import os
import re
from pathlib import Path

import pytest

from tests.terminal import ROOT, run

HERE = Path(__file__).parent
BAD = sorted([*HERE.glob("bad/*.asg"), *HERE.glob("bad/*.cfg")])
SHAPE = re.compile(r"(error|warning)\[[a-z-]+\]: .+\n +--> .+:\d+:\d+\n +\|\n\d+ \|.*\n +\| +\^+\n += help: .+")


def diagnose(path):
    """`check` accepts a grammar that still has to be fitted, so `compile` has the last word."""
    checked = run("import" if path.suffix == ".cfg" else "check", path)
    return checked if checked.err or path.suffix == ".cfg" else run("compile", path)


@pytest.mark.parametrize("path", BAD, ids=lambda path: path.stem)
def test_a_bad_grammar_gets_its_diagnostics(path):
    ran, expected = diagnose(path), path.with_suffix(".txt")
    if os.environ.get("UPDATE_GOLDEN"):
        expected.write_text(ran.err, encoding="utf-8")
    assert ran.err == expected.read_text(encoding="utf-8")
    assert ran.status == ("error[" in ran.err)
    assert not (ran.status and ran.out)
    *diagnostics, _ = ran.err.split("\n\n")
    assert diagnostics and all(map(SHAPE.fullmatch, diagnostics))


@pytest.mark.parametrize("path", BAD, ids=lambda path: path.stem)
def test_the_mended_grammar_gets_none(path):
    ran = diagnose(HERE / "good" / path.name)
    assert (ran.status, ran.err) == (0, "")


def test_every_code_has_a_bad_grammar():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("compiler/**/*.py"))
    raised = re.findall(
        r'(?:Fault|\.error|\.warn|\.flag|Diagnostic)\(\s*(?:"error", |"warning", )?"([a-z-]+)",', source
    )
    shown = re.findall(r"^\w+\[(.*?)\]", "".join(path.read_text("utf-8") for path in HERE.glob("bad/*.txt")), re.M)
    assert set(raised) - {"error", "warning"} == set(shown)


def test_one_run_reports_every_error_in_file_order():
    lines = re.findall(r"\.asg:(\d+):", diagnose(HERE / "bad" / "several-errors.asg").err)
    assert lines == ["4", "5", "6", "8", "9"]
