"""Records in blocks that can be scored at once, or sent to another process.

Where the blocks end depends on the data and the model alone, so the results do not depend on who scores them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any, Protocol

from attrigram.data.fields import Fields
from attrigram.data.records import BLANK, ParquetLines

Sizes = Callable[[int], int]
"""The most records in the block that follows so many."""
_BLOCK_BYTES = 2**20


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
        else:
            blocks = _line_blocks(name, iter(lines), done, sizes)
        for block in blocks:
            done += len(block.numbers)
            yield block


def _line_blocks(name: str, lines: Iterator[bytes], done: int, sizes: Sizes) -> Iterator[Block]:
    past = 1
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
        from attrigram.data.json_columns import json_columns

        return json_columns(self.lines, fields)
