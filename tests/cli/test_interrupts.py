"""A command that is stopped by a signal leaves the earlier file whole, and prints no traceback."""

import signal
import subprocess
import sys
from itertools import product

import pytest

from tests.terminal import jsonl, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")

# The real command, which sends itself the signal when it first calls some function.
PROGRAM = """
import os, pkgutil, runpy, signal, sys
number, (owner, _, name) = int(sys.argv.pop(1)), sys.argv.pop(1).rpartition(".")
signal.signal(signal.SIGINT, signal.default_int_handler)
owner = pkgutil.resolve_name(owner)
original = getattr(owner, name)
def interrupted(*arguments, **keywords):
    os.kill(os.getpid(), number)
    return original(*arguments, **keywords)
setattr(owner, name, interrupted)
runpy.run_module("attrigram", run_name="__main__")
"""
MOMENTS = {
    "starting": ("compile g.asg -o out.py", "typer.Typer"),
    "module written": ("compile g.asg -o out.py", "os.fsync"),
    "fitting": ("fit g.asg data.jsonl -o out.asg", "attrigram.learn.training.Training.expect"),
}


@pytest.mark.parametrize(
    "moment, name", [("starting", "SIGINT"), *product(["module written", "fitting"], ["SIGINT", "SIGTERM", "SIGKILL"])]
)
def test_the_earlier_file_stays_whole(moment, name, tmp_path):
    write(tmp_path / "g.asg", "grammar g\nterminal a, b\nrule S -> a | b\n")
    write(tmp_path / "data.jsonl", jsonl({"symbols": "a", "label": "x"}, {"symbols": "b", "label": "y"}))
    (command, function), number = MOMENTS[moment], getattr(signal, name)
    earlier = write(tmp_path / command.split()[-1], "earlier")
    arguments = [sys.executable, "-c", PROGRAM, str(int(number)), function, *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (-number, "", "")
    assert earlier.read_text() == "earlier"
    # Nothing can clean up after SIGKILL, but the draft is hidden.
    names = {path.name for path in tmp_path.iterdir() if name != "SIGKILL" or not path.name.startswith(".")}
    assert names == {"g.asg", "data.jsonl", earlier.name}
