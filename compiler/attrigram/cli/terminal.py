"""Keeps users' text from acting on a terminal, whichever command prints it."""

import re
import sys
from collections.abc import Iterable
from typing import TextIO, cast

from attrigram.diagnostics import printable

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069](?<!\r(?=\n))")
"""All but tabs and line ends, and the marks that reorder a line."""


class _Escaping:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(_CONTROLS.sub(lambda control: printable(control[0]), text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    @property
    def buffer(self) -> "_EscapingBytes":
        return _EscapingBytes(self)

    def __getattr__(self, name: str) -> object:
        return getattr(self.stream, name)


class _EscapingBytes:
    """For results, which are printed as whole lines of UTF-8."""

    def __init__(self, text: _Escaping) -> None:
        self.text = text

    def write(self, data: bytes) -> int:
        self.text.write(str(data, "utf-8", "backslashreplace"))
        return len(data)

    def writelines(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            self.write(piece)

    def flush(self) -> None:
        self.text.stream.flush()


def escape_controls() -> None:
    """From now on, in standard output and error. A pipe counts too, since it may end in a pager or a log."""
    sys.stdout = cast(TextIO, _Escaping(sys.stdout))
    sys.stderr = cast(TextIO, _Escaping(sys.stderr))


def unescaped(stream: TextIO) -> TextIO:
    """For what is not users' text, or is data for another program."""
    return stream.stream if isinstance(stream, _Escaping) else stream
