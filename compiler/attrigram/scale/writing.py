"""Writes the blocks' results, in order."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, TextIO

from attrigram.data.results import Style, write_entries
from attrigram.scale.processes import in_order


def write_blocks(blocks: Iterator[Iterable[Any]], style: Style, file: TextIO) -> None:
    """Each block is the pieces that `style` made. A thread finishes one while the next is scored."""
    if style.format == "table":
        write_entries(chain.from_iterable(blocks), file)
        return
    if (first := next(blocks, None)) is None:
        return
    file.buffer.write(style.header())
    is_file, blocks = file.seekable(), chain([first], blocks)

    def finish(pieces: Iterable[Any]) -> list[Any]:
        """What is left to write. A thread that waited on a pipe could not be interrupted."""
        file.buffer.writelines(pieces if is_file else ())
        return [] if is_file else list(pieces)

    with ThreadPoolExecutor(1) as thread:
        ahead = 1 if file.isatty() else 2
        for pieces in in_order(lambda each: thread.submit(finish, each), blocks, lambda: ahead):
            file.buffer.writelines(pieces)
            if not is_file:
                file.buffer.flush()
