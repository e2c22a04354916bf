"""Many numbers as JSON in a string, which Python reads tens of times faster than it compiles literals.

As in the literals, each statement or row has its own lines, and a named constant stands once.
"""

import json
from collections.abc import Iterable
from typing import Any

from attrigram.emit.layout import indent
from attrigram.portable import INVISIBLE

MANY = 2_000
_ROOM = 80
_LONGEST_ENTRY = 108
_STEP = " "
Lines = list[str]


def count(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(count, value.values()))
    if isinstance(value, list | tuple):
        return len(value) if _is_vector(value) else sum(map(count, value))
    return 1


def _is_vector(values: Iterable[Any]) -> bool:
    return set(map(type, values)) <= {int, float}


def string(opening: str, lines: Lines, closing: str) -> Lines:
    return [f"{opening}r'''", *indent(lines), f"'''{closing}"]


def text(value: str) -> str:
    """It has nothing invisible in it, and nothing that could end the string around it."""
    written = json.dumps(value, ensure_ascii=False).replace("'", "\\u0027")
    return written if written.isprintable() else INVISIBLE.sub(lambda found: json.dumps(found[0])[1:-1], written)


def packed(value: Any) -> Lines:
    if isinstance(value, dict):
        return enclosed("{", [keyed(key, packed(item)) for key, item in value.items()], "}")
    if not isinstance(value, list | tuple):
        return [text(value) if isinstance(value, str) else repr(value + 0)]
    if not _is_vector(value):
        *first, last = items = list(map(packed, value))
        if not first or (isinstance(value[-1], dict) and all(len(item) == 1 for item in first)):
            lines = ["[" + ", ".join(item[0] for item in items), *last[1:]]
            return [*lines[:-1], lines[-1] + "]"]
        return enclosed("[", items, "]")
    if len(line := repr(list(value))) <= _ROOM:
        return [line]
    # As many on each line, so that a change to one number moves no other.
    numbers = line[1:-1].split(", ")
    step = 8 if max(map(len, numbers)) <= 10 else 4
    return listed("[", [[", ".join(numbers[i : i + step])] for i in range(0, len(numbers), step)], "]")


def keyed(key: str, lines: Lines) -> Lines:
    first = f"{text(key)}: {lines[0]}"
    if len(lines) == 1 and len(first) > _LONGEST_ENTRY:
        return [f"{text(key)}:", _STEP + lines[0]]
    return [first, *lines[1:]]


def enclosed(opening: str, items: list[Lines], closing: str) -> Lines:
    """On one line if they fit."""
    if all(len(item) == 1 for item in items) and len(line := ", ".join(item[0] for item in items)) <= _ROOM:
        return [f"{opening}{line}{closing}"]
    return listed(opening, items, closing)


def listed(opening: str, items: Iterable[Lines], closing: str) -> Lines:
    lines = [opening]
    for item in items:
        lines[-1] += "," * (len(lines) > 1)
        lines += [_STEP + line for line in item]
    return [*lines, closing]
