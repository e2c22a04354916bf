# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Lists as attributes. One with an undefined element is undefined as a whole, and is then NaN."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from .values import Refusal, or_raise

_HASHED_AT_EACH_END = 32


class AttributeList:
    """A list that never changes. It is the first `left` of `front`, reversed, and then the first `right` of `back`.

    A longer list goes on in the same two stores, so building one takes linear time from either end.
    """

    __slots__ = ("front", "left", "back", "right")

    def __init__(self, front: list[object], back: list[object]) -> None:
        self.front = front
        self.left = len(front)
        self.back = back
        self.right = len(back)

    def extended(self, before: Sequence[object], after: Iterable[object]) -> AttributeList:
        # A store that another list has gone on in is copied.
        front = self.front if len(self.front) == self.left else self.front[: self.left]
        back = self.back if len(self.back) == self.right else self.back[: self.right]
        if before:
            front += reversed(before)
        back += after
        return AttributeList(front, back)

    def __len__(self) -> int:
        return self.left + self.right

    def __iter__(self) -> Iterator[Any]:
        return chain(reversed(self.front[: self.left]), islice(self.back, self.right))

    def __contains__(self, value: object) -> bool:
        return _frozen(value) in iter(self)

    def __getitem__(self, index: int) -> Any:
        place = range(len(self))[index] - self.left
        return self.back[place] if place >= 0 else self.front[-1 - place]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, AttributeList):
            return self is other or (len(self) == len(other) and list(self) == list(other))
        return isinstance(other, list | tuple) and tuple(self) == _frozen(other)

    def __hash__(self) -> int:
        """Of the ends alone, since a forest hashes every prefix."""
        size = len(self)
        steps = range(min(size, _HASHED_AT_EACH_END))
        return hash((size, *[self[i] for i in steps], *[self[-1 - i] for i in steps]))

    def tolist(self) -> list[Any]:
        """As results and the grammar's Python get it."""
        return [list(value) if isinstance(value, tuple) else value for value in self]


def _frozen(value: object) -> object:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def as_list(values: object) -> AttributeList:
    if isinstance(values, AttributeList):
        return values
    or_raise(values)
    if not isinstance(values, list | tuple):
        raise Refusal("invalid", f"a semantic rule gives {values!r:.40} where a list is needed")
    return AttributeList([], [_element(value) for value in values])


def _element(value: object) -> object:
    """The grammar's Python may give anything."""
    if isinstance(value, list | tuple):
        return tuple(map(_element, value))
    if isinstance(value, int | float | str):
        return value
    if value is None:
        raise ArithmeticError
    if hasattr(value, "tolist"):
        return _element(value.tolist())
    raise Refusal("invalid", f"a list cannot hold {value!r:.40}")


def appended(values: AttributeList, value: object) -> AttributeList:
    return values.extended((), [_frozen(value)])


def concatenated(first: object, second: object) -> AttributeList:
    """The longer list is the one that goes on."""
    head = as_list(first)
    if isinstance(second, list) and not second:
        return head
    tail = as_list(second)
    return head.extended((), list(tail)) if len(head) >= len(tail) else tail.extended(list(head), ())


def plain_list(values: AttributeList) -> list[object]:
    return values.tolist()


def set_of(values: Iterable[object]) -> frozenset[object]:
    return frozenset(map(_frozen, values))


def spread_of(values: AttributeList) -> float:
    """The sum of the squared deviations from the mean."""
    mean = math.fsum(values) / len(values)
    return math.fsum([(value - mean) ** 2 for value in values])
