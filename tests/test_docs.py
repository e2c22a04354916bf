"""Runs the examples of each page in order, in an empty folder.

A block marked `file=NAME` is saved. A `console` block is run and a `pycon` block is a doctest; `...` matches anything.
"""

import doctest
import importlib
import re
import shlex
import subprocess
import sys

import pytest

import attrigram
from tests.terminal import ROOT, run, write

PAGES = [
    "limits",
    "tutorial",
    "language",
    "modules",
    "reviewing",
    "scikit-learn",
    "commands",
    "data",
    "scale",
    "explaining",
    "fitting",
    "inference",
    "chunks",
    "state-merging",
    "front-ends",
    "upwrite",
    "measures",
    "streams",
]
BLOCK = re.compile(r"^(`{3,})(\w+)(?: file=(\S+))?\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def call(command, stdin=""):
    if " | " in command:
        first, rest = command.split(" | ", 1)
        return call(rest, call(first, stdin)[1])
    program, *arguments = shlex.split(command)
    if program == "attrigram":
        return run(*arguments, stdin=stdin)
    assert program == "python"
    ran = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    return ran.returncode, ran.stdout, ran.stderr


@pytest.mark.parametrize("name", PAGES)
def test_the_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for _, kind, file, text in BLOCK.findall(page(name)):
        assert file or kind in ("console", "pycon", "sh"), f"nothing tests this block:\n{text}"
        if file:
            write(tmp_path / file, text)
        for command, expected in COMMAND.findall(text) if kind == "console" else ():
            status, out, err = call(command)
            assert doctest.OutputChecker().check_output(expected, err + out, FLAGS), f"$ {command}\n{err}{out}"
            assert status == expected.startswith("error"), f"$ {command}\n{err}"
        if kind == "pycon":
            importlib.invalidate_caches()
            examples = doctest.DocTestParser().get_doctest(text, names, name, None, None)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(examples, clear_globs=False).failed
            names = examples.globs


@pytest.mark.parametrize("name", PAGES)
def test_links_to_sections(name):
    for target, anchor in re.findall(r"\]\((?:([\w-]+)\.md)?#([\w-]+)\)", page(name)):
        headings = re.findall(r"^#+ (.*)", page(target or name), re.MULTILINE)
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_diagnostic_with_a_golden_test_is_listed():
    texts = [path.read_text(encoding="utf-8") for path in ROOT.glob("tests/diagnostics/bad/*.txt")]
    codes = {code for text in texts for code in re.findall(r"^\w+\[(.*?)\]", text, re.MULTILINE)}
    assert codes <= set(re.findall(r"`([\w-]+)`", page("language")))


def test_the_readme_shows_what_infer_finds():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    blocks = {kind: text for _, kind, _, text in BLOCK.findall(readme)}
    text = attrigram.infer(ROOT / "grammars" / "samples" / "accounts.jsonl").text
    assert set(blocks["text"].splitlines()) <= set(text.splitlines())
    source = blocks["pycon"].replace(">>> import accounts\n", "")
    examples = doctest.DocTestParser().get_doctest(source, {"accounts": attrigram.loads(text)}, "README", None, None)
    assert doctest.DocTestRunner().run(examples) == (0, 1)
