"""Records in blocks that can be scored at once, or sent to another process.

Where the blocks end depends on the data and the model alone, so the results do not depend on who scores them.
"""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from typing import Any, Protocol

from attrigram.data.arrow import has_arrow
from attrigram.data.fields import Fields
from attrigram.data.records import BLANK, JsonLines, ParquetLines

Sizes = Callable[[int], int]
"""The most records in the block that follows so many."""
_BLOCK_BYTES, _PIECE_BYTES, _FEWEST_BYTES, _PIECE_LINES = 2**21, 2**17, 2**13, 1024
_FEWEST_RECORDS = 4096
"""Fewer are read one by one in less time than it takes to import Arrow."""


class Block(Protocol):
    name: str
    done: int
    """How many records come before it, in all files."""
    numbers: Sequence[int]
    """The line or row where each record begins."""

    def line(self, i: int) -> bytes: ...

    def columns(self, fields: Fields) -> tuple[Any, Any] | None:
        """An Arrow table of list columns, and which of its rows do not say all that their lines do."""


def blocks_of(files: Iterable[tuple[str, Iterable[bytes]]], sizes: Sizes) -> Iterator[Block]:
    done = 0
    for name, lines in files:
        if isinstance(lines, ParquetLines):
            from attrigram.data.parquet_blocks import parquet_blocks

            blocks: Iterator[Block] = parquet_blocks(name, lines, done, sizes)
        elif isinstance(lines, JsonLines) and sizes(done) > _BLOCK_BYTES:
            blocks = _text_blocks(name, lines, done)
        else:
            blocks = _line_blocks(name, iter(lines), done, sizes)
        for block in blocks:
            done += len(block.numbers)
            yield block


def _line_blocks(name: str, lines: Iterator[bytes], done: int, sizes: Sizes, past: int = 1) -> Iterator[Block]:
    while True:
        held, spans, size, most = list[bytes](), list[Sequence[int]](), 0, sizes(done)
        while size < _BLOCK_BYTES and (some := list(islice(lines, min(most - len(held), len(held) + 1, 512)))):
            numbers: Sequence[int] = range(past, past := past + len(some))
            if not all(some) or set(map(itemgetter(0), some)) != set(b"{"):
                numbers = [number for number, line in zip(numbers, some) if line.strip(BLANK)]
                some = [line for line in some if line.strip(BLANK)]
            held += some
            spans += [numbers] if numbers else []
            size += sum(map(len, some))
        if not held:
            return
        numbers = range(spans[0][0], spans[-1][-1] + 1)
        yield LineBlock(name, done, numbers if len(numbers) == len(held) else list(chain.from_iterable(spans)), held)
        done += len(held)


@dataclass
class LineBlock:
    name: str
    done: int
    numbers: Sequence[int]
    lines: list[bytes]

    def line(self, i: int) -> bytes:
        return self.lines[i]

    def columns(self, fields: Fields) -> tuple[Any, Any] | None:
        pieces = (self.lines[i : i + _PIECE_LINES] for i in range(0, len(self.lines), _PIECE_LINES))
        return _columns(self, ((len(piece), piece) for piece in pieces), fields)


def _text_blocks(name: str, lines: JsonLines, done: int) -> Iterator[Block]:
    """For records that are so little work that cutting the file into lines would show."""
    texts, past = lines.texts(_PIECE_BYTES), 1
    while some := list(islice(texts, _BLOCK_BYTES // _PIECE_BYTES)):
        sizes = list(map(_plain_lines, some))
        if all(sizes):
            blocks: list[Block] = [
                TextBlock(name, done, range(past, past := past + sum(sizes)), list(zip(sizes, some)))
            ]
        else:
            split = io.BytesIO(b"".join(some)).readlines()
            blocks, past = list(_line_blocks(name, iter(split), done, lambda _: sys.maxsize, past)), past + len(split)
        yield from blocks
        done += sum(len(block.numbers) for block in blocks)


def _plain_lines(text: bytes) -> int:
    """How many lines there are, if each begins with `{` and ends with `}`; or else 0. Few are not worth looking at."""
    if len(text) < _FEWEST_BYTES or not text.startswith(b"{"):
        return 0
    import numpy as np

    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    lasts = data[ends - 1 - (data[ends - 1] == ord("\r"))]
    return len(ends) if (lasts == ord("}")).all() and (data[ends[:-1] + 1] == ord("{")).all() else 0


@dataclass
class TextBlock:
    name: str
    done: int
    numbers: Sequence[int]
    pieces: list[tuple[int, bytes]]

    @cached_property
    def lines(self) -> list[bytes]:
        return [line for _, text in self.pieces for line in io.BytesIO(text)]

    def line(self, i: int) -> bytes:
        return self.lines[i]

    def columns(self, fields: Fields) -> tuple[Any, Any] | None:
        return _columns(self, self.pieces, fields)


def _columns(block: Block, pieces: Iterable[Any], fields: Fields) -> tuple[Any, Any] | None:
    if block.done + len(block.numbers) < _FEWEST_RECORDS or not has_arrow():
        return None
    from attrigram.data.json_columns import json_columns

    return json_columns(pieces, fields)
