"""Runs the command line in this process, which spares each test the start of an interpreter."""

import io
import json
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from attrigram.cli.app import main

ROOT = Path(__file__).parent.parent
CHROMOSOME = ROOT / "grammars" / "chromosome.asg"
CHROMOSOME_DATA = ROOT / "grammars" / "samples" / "chromosome.jsonl"


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


class _Stream(io.TextIOWrapper):
    def __init__(self, data=b"", is_terminal=False):
        super().__init__(io.BytesIO(data), encoding="utf-8", newline="", write_through=True)
        self.isatty = lambda: is_terminal

    def text(self):
        return self.buffer.getvalue().decode()


def run(*arguments, stdin="", is_terminal=False):
    """An exception that would reach the user as a traceback fails the test."""
    out, err, digits = _Stream(is_terminal=is_terminal), _Stream(), sys.get_int_max_str_digits()
    given = _Stream(stdin if isinstance(stdin, bytes) else stdin.encode())
    status = 0
    with mock.patch.multiple(sys, argv=["attrigram", *map(str, arguments)], stdin=given, stdout=out, stderr=err):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
        finally:
            sys.set_int_max_str_digits(digits)
    if isinstance(status, str):
        return Ran(1, out.text(), f"{err.text()}{status}\n")
    return Ran(status, out.text(), err.text())


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)
