"""`attrigram compile`, `import` and the command itself."""

import math
import os
import subprocess
import sys

import pytest

from attrigram import __version__
from tests.terminal import CHROMOSOME, jsonl, run, write

GRAMMAR = "grammar g\nterminal b(v)\nrule S -> b+\nshared { b.v ~ normal(4, 1) }\n"


def test_check_fails_only_on_a_stale_module(tmp_path):
    grammar, module = write(tmp_path / "g.asg", GRAMMAR), tmp_path / "g.py"
    assert "is missing" in run("compile", grammar, "-o", module, "--check").err and not module.exists()
    assert run("compile", grammar, "-o", module) == (0, "", "")
    text = module.read_text()
    assert run("compile", grammar).out == text
    write(grammar, f"\n\n{GRAMMAR}")
    assert run("compile", grammar, "-o", module, "--check") == (0, "", "")
    write(grammar, f"# A remark, which the module would carry.\n\n{GRAMMAR}")
    assert "is stale" in run("compile", grammar, "-o", module, "--check").err
    write(grammar, GRAMMAR.replace("4", "5"))
    ran = run("compile", grammar, "-o", module, "--check")
    assert ran.status == 1 and "is stale" in ran.err and module.read_text() == text
    assert run("compile", grammar, "--check").status == 2


def test_the_decision_rule_can_be_overridden(tmp_path):
    grammar, module = write(tmp_path / "g.asg", GRAMMAR), tmp_path / "g.py"
    run("compile", grammar, "-o", module, "--decide", "ulse")
    assert run("run", module, stdin=jsonl({"symbols": "b", "v": [7]})).records[0]["log_likelihood"] == {"g": -4.5}
    assert run("compile", grammar, "--decide", "guess").status == 2


def test_several_files_make_one_module(tmp_path):
    files = [write(tmp_path / f"{name}.asg", f'grammar {name}\nrule S -> "{name}"') for name in "xy"]
    run("compile", *files, "-o", tmp_path / "both.py")
    ran = run("run", tmp_path / "both.py", stdin=jsonl({"symbols": "y"}, {"symbols": "x"}))
    assert [record["label"] for record in ran.records] == ["y", "x"]


def test_a_grammar_is_never_overwritten_by_its_module(tmp_path):
    grammar = write(tmp_path / "g.asg", GRAMMAR)
    assert run("compile", grammar, "-o", grammar).status == 1
    assert grammar.read_text() == GRAMMAR


def test_a_file_that_is_not_utf8_gets_a_place(tmp_path):
    (tmp_path / "g.asg").write_bytes('grammar g\nrule S -> "é"'.encode("latin-1"))
    ran = run("compile", tmp_path / "g.asg")
    assert ran.status == 1 and "error[encoding]" in ran.err and "g.asg:2:12" in ran.err


@pytest.mark.parametrize("command", ["compile", "check"])
def test_the_grammars_python_is_not_run(tmp_path, command):
    mark = tmp_path / "ran"
    python = f"```python\nopen({str(mark)!r}, 'w').close()\ndef one():\n    return 1\n```"
    assert run(command, write(tmp_path / "g.asg", f'grammar g\n{python}\nrule S(u) -> "a" {{ u = one() }}')).status == 0
    assert not mark.exists()


def test_an_imported_comment_opens_no_python_block(tmp_path):
    source = write(tmp_path / "g.cfg", "#\u2028```python\x0craise SystemExit\x85```\nS -> 'a'")
    assert run("import", source).out.startswith("# ```python raise SystemExit ```\n")


def test_a_pipe_gets_utf8_in_any_locale(tmp_path):
    command = [sys.executable, "-m", "attrigram", "import", write(tmp_path / "g.cfg", "S -> '名'")]
    ran = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert '-> "名"' in ran.stdout.decode()


def test_an_imported_grammar_runs(tmp_path):
    source, grammar = tmp_path / "toy.pcfg", tmp_path / "toy.asg"
    source.write_bytes("S -> NP-SBJ 'va' [1.0]\nNP-SBJ -> 'él' [0.25] | 'ella' [0.75]\n".encode("latin-1"))
    assert "--encoding" in run("import", source).err
    assert run("import", source, "--encoding", "klingon").status == 2
    assert run("import", source, "--encoding", "latin-1", "-o", grammar) == (0, "", "")
    (result,) = run("run", grammar, "--tree", stdin=jsonl({"symbols": "él va"})).records
    assert result["log_likelihood"] == {"toy": pytest.approx(math.log(0.25))}
    assert result["tree"]["children"][0]["name"] == "NP-SBJ"


def test_a_broken_import_is_located_and_writes_nothing(tmp_path):
    ran = run("import", write(tmp_path / "toy.cfg", "S -> 'a'\nS 'b'\n"), "-o", tmp_path / "toy.asg")
    assert ran.status == 1 and "toy.cfg:2:" in ran.err
    assert not (tmp_path / "toy.asg").exists()


def test_the_version():
    assert run("--version") == (0, f"attrigram {__version__}\n", "")


def test_help_loads_neither_numpy_nor_the_compiler():
    ran = subprocess.run([sys.executable, "-Ximporttime", "-m", "attrigram", "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "compile" in ran.stdout
    assert not imported & {"numpy", "scipy", "lark", "jinja2", "attrigram.pipeline"}


def test_a_reader_that_leaves_early_gets_no_traceback():
    command = [sys.executable, "-m", "attrigram", "sample", CHROMOSOME, "-n", "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
