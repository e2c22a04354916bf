"""What a table's column holds, judged by its cells where no grammar says."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from attrigram.data.cells import Cells, Unclear, is_list

_CODE = re.compile(r"0[0-9]+")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_FEWEST_TEXTS_OF_CLASS = 10
_Value = TypeVar("_Value")


class Contents(NamedTuple):
    numbers: int
    texts: int
    has_codes: bool
    """Such as `07`, which would lose its zero as a number."""
    longest: int | None
    """The length of the longest list, in a column of lists."""


def contents_of(cells: Sequence[object], reader: Cells, has_tokens: bool) -> Contents:
    numbers, others = 0, []
    for cell, count in _counted(cells):
        if _PLAIN.fullmatch(cell) if isinstance(cell, str) else isinstance(cell, int | float):
            numbers += count
        elif cell not in ("", None):
            others.append((cell, count))
    lists = sum(count for cell, count in others if is_list(cell))
    has_lists = lists > (numbers if has_tokens else 0)  # only a pattern of one token may do without a list
    texts, longest = 0, min(numbers, 1)
    for cell, count in others:
        value = unless_unclear(reader.listed if has_lists else reader.number, cell)
        parts = value if isinstance(value, list) else [value]
        words = sum(isinstance(part, str) for part in parts)
        texts += count * words
        numbers += count * (len(parts) - words - parts.count(None))
        longest = max(longest, len(parts))
    has_codes = any(isinstance(cell, str) and _CODE.fullmatch(cell) for cell, _ in others)
    return Contents(numbers, texts, has_codes, longest if has_lists else None)


def _counted(cells: Sequence[object]) -> Iterable[tuple[object, int]]:
    try:
        return Counter(cells).items()
    except TypeError:  # lists
        return ((cell, 1) for cell in cells)


def is_text_in_a_class(cells: Sequence[object], labels: Sequence[object], reader: Cells, has_tokens: bool) -> bool:
    """Read as numbers, such a column would cost that class its records."""
    by_label: dict[str, list[object]] = {}
    for label, cell in zip(labels, cells):
        by_label.setdefault(str(label), []).append(cell)
    found = (contents_of(own, reader, has_tokens) for own in by_label.values())
    return any(each.texts > max(each.numbers, _FEWEST_TEXTS_OF_CLASS) for each in found)


def is_constant_by_id(cells: Sequence[object], ids: Sequence[str | None]) -> bool:
    """Whether every row has its pattern's one value, and some pattern has several rows to show it."""
    firsts: dict[str | None, object] = {}
    is_constant = all(cell not in ("", None) and firsts.setdefault(id_, cell) == cell for id_, cell in zip(ids, cells))
    return is_constant and len(firsts) < len(cells)


def unless_unclear(read: Callable[[object], _Value], cell: object) -> _Value | None:
    with suppress(Unclear):
        return read(cell)
    return None
