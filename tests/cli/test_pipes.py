"""`run` answers what a pipe has brought, without waiting for the rest."""

import select
import subprocess
import sys

import pytest

from tests.terminal import write


@pytest.mark.parametrize("options", [["--format", "table"], ["--jobs", "2"]])
def test_each_line_is_answered_as_it_comes(tmp_path, options):
    grammar = write(tmp_path / "g.asg", 'grammar g\nrule S -> "a"\n')
    command = [sys.executable, "-m", "attrigram", "run", grammar, *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:

        def answer(text):
            child.stdin.write(text)
            assert select.select([child.stdout], [], [], 60)[0]
            line = child.stdout.readline()
            return child.stdout.readline() if line.startswith(b"id ") else line

        assert b"accepted" in answer(b'{"symbols": "a"}\n')
        assert b"no_parse" in answer(b'\n{"symbols": "b"}\n{"symbols"')
        assert b"<stdin>:4: " in answer(b": 1.5}\n")
        child.stdin.close()
        assert child.stdout.read() == b""
