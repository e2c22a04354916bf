"""Lets bodies of code that differ only in numbers be one function, which takes those numbers as arguments."""

import re
from collections.abc import Collection, Iterator, Sequence

from attrigram.emit.layout import Names

_WORD = re.compile(r""""(?:[^"\\]|\\.)*"|[0-9.]+(?:[eE][+-]?[0-9]+)?(?!\w)|[\w.]+""")
_HOLE = "\0"
Body = tuple[str, ...]


def split_numbers(lines: Sequence[str], named: Collection[str]) -> tuple[Body, list[str]]:
    """The lines with a hole for each number, and the numbers. `named` are the names that stand for one."""
    numbers: list[str] = []

    def take(word: re.Match[str]) -> str:
        if word[0] not in named and not word[0].lstrip(".")[:1].isdigit():
            return word[0]
        numbers.append(word[0])
        return _HOLE

    return tuple(_WORD.sub(take, line) for line in lines), numbers


def shared(body: Body, uses: list[list[str]], names: Names) -> tuple[list[str], list[str], Iterator[list[str]]]:
    """The lines, the parameters, and the arguments of each use. Holes that are always filled alike share one."""
    holes = list(zip(*uses))
    varying = list(dict.fromkeys(hole for hole in holes if len(set(hole)) > 1))
    parameters = {hole: names(f"n{i}") for i, hole in enumerate(varying, 1)}
    fillings = (parameters.get(hole, hole[0]) for hole in holes)
    lines = [re.sub(_HOLE, lambda _: next(fillings), line) for line in body]
    return lines, list(parameters.values()), ([hole[i] for hole in varying] for i in range(len(uses)))
