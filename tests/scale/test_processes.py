"""`run` as a process among others: with workers, in a pipe, on a terminal, and interrupted."""

import json
import os
import signal
import subprocess
import sys
from itertools import count

import pytest

from attrigram.scale.processes import AHEAD, in_processes
from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, ROOT, jsonl, run, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses signals, a terminal and /proc")
COMMAND = [sys.executable, "-m", "attrigram", "run", ROOT / "generated" / "chromosome.py"]
LINES = CHROMOSOME_DATA.read_text().splitlines(keepends=True)[0] * 10_000


@pytest.mark.parametrize("options", [[], ["--format", "csv"], ["--format", "table", "--tree", "--count"]])
def test_jobs_change_nothing(tmp_path, options):
    grammar = write(tmp_path / "g.asg", 'grammar g\nrule S -> S S -> "a"')
    data = write(tmp_path / "d.jsonl", jsonl(*({"symbols": "a" * (i % 5)} for i in range(100))) + "{oops\n")
    alone = run("run", grammar, data, data, *options)
    assert alone.status == 1 and "202" in alone.out.splitlines()[-1]
    assert run("run", grammar, data, data, *options, "--jobs", 2) == alone


def test_results_before_a_broken_file_are_not_lost(tmp_path):
    arguments = "run", CHROMOSOME, CHROMOSOME_DATA, write(tmp_path / "d.parquet", "")
    assert (alone := run(*arguments)).records and run(*arguments, "--jobs", 2) == alone


def test_workers_read_only_a_little_ahead():
    with in_processes(abs, 2) as mapped:
        assert next(mapped(items := count())) == 0
    assert next(items) == 2 * AHEAD


def test_a_worker_that_dies_is_reported(tmp_path):
    python = "```python\ndef die(x):\n    import os\n    os._exit(9)\n```"
    grammar = write(tmp_path / "g.asg", f"grammar g\n{python}\nterminal b(v)\nrule S(u) -> b {{ u = die(b.v) }}")
    ran = run("run", grammar, "--jobs", 2, stdin=jsonl({"symbols": "b", "v": [1]}))
    assert ran.status == 1 and "a worker process died" in ran.err


@pytest.mark.parametrize("jobs", "12")
def test_head_ends_it_quietly(tmp_path, jobs):
    data = write(tmp_path / "d.jsonl", LINES * 2)
    with subprocess.Popen([*COMMAND, data, "-j", jobs], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["status"] == "accepted"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_the_earlier_file_and_no_worker(tmp_path, number):
    earlier, pipes = write(tmp_path / "out.jsonl", "earlier"), {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-o", earlier, "-j", "2"], text=True, **pipes) as process:
        while not any(draft.stat().st_size for draft in tmp_path.glob(".out*")):
            process.stdin.write(LINES)
            process.stdin.flush()
        process.send_signal(number)
        process.stdin.close()
        # The workers hold standard error too, so it ends only when they have.
        assert (process.stderr.read(), process.wait()) == ("", -number)
    assert earlier.read_text() == "earlier"
    assert number == signal.SIGKILL or list(tmp_path.iterdir()) == [earlier]


def test_progress_is_shown_on_a_terminal(tmp_path):
    import pty

    ours, theirs = pty.openpty()
    data = write(tmp_path / "d.jsonl", LINES * 2)
    done = subprocess.run([*COMMAND, data], stdout=subprocess.PIPE, stderr=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    for descriptor in ours, theirs:
        os.close(descriptor)
    assert "#" in shown and "% " in shown and " records" in shown and shown.endswith("\r\x1b[K")
    assert len(done.stdout.splitlines()) == 20_000
