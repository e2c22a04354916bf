"""Reads a pipe in bursts, so that what has come can be answered before the rest is waited for."""

import io
import os
import select
import stat
import time
from collections.abc import Iterator
from typing import BinaryIO, cast

# A burst may wait for so long as its bytes have earned. One line is answered at once, and a fast writer's hitches are
# bridged, which keeps the blocks large.
_SECONDS_FOR_A_BYTE = 1e-6
_LONGEST_WAIT = 0.2


def may_pause(file: BinaryIO) -> bool:
    try:
        return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except OSError:  # it is in memory
        return False


class Pipe:
    def __init__(self, first: bytes, file: BinaryIO) -> None:
        self.file = cast(io.BufferedIOBase, file)
        self.held = bytearray(first)
        self.is_open = True
        self._patience = 0.0

    def burst(self, size: int) -> Iterator[bytes]:
        """Whole lines, about so many bytes at a time, until the writer pauses."""
        self._patience = 0.0
        has_lines = b"\n" in self.held
        searched = len(self.held) + size
        while self.is_open and (not has_lines or self._has_more()):
            text = self.file.read1(size)
            self.is_open = bool(text)
            self.held += text
            has_lines = has_lines or b"\n" in text
            self._patience = min(self._patience + len(text) * _SECONDS_FOR_A_BYTE, _LONGEST_WAIT)
            end = self.held.find(b"\n", searched) + 1
            searched = size if end else max(searched, len(self.held))
            if end:
                yield self._taken(end)
        if text := self._taken(self.held.rfind(b"\n") + 1 if self.is_open else len(self.held)):
            yield text

    def _taken(self, size: int) -> bytes:
        text = bytes(memoryview(self.held)[:size])
        del self.held[:size]
        return text

    def _has_more(self) -> bool:
        if os.name != "posix":  # where `select` takes only sockets
            return False
        start = time.monotonic()
        ready = select.select([self.file], [], [], max(self._patience, 0))[0]
        self._patience -= time.monotonic() - start
        return bool(ready)
