"""Parse trees in the author's own rules. Nothing here recurses, so a tree may be of any depth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import Any, TypeVar

from ..flags import HAS_TIMES
from .derivations import Visit
from .grammar import Grammar
from .values import Pattern, reported

_NodeRow = tuple[str, tuple[int, int], dict[str, Any], int]  # a node, with the number of its children
_Tree = TypeVar("_Tree")


class Node:
    """A rule or a terminal, over the tokens `span[0]` to `span[1] - 1`."""

    __slots__ = ("name", "span", "attributes", "children")

    def __init__(self, name: str, span: tuple[int, int], attributes: dict[str, Any], children: list[Node]) -> None:
        self.name = name
        self.span = span
        self.attributes = attributes
        self.children = children

    def walk(self) -> Iterator[Node]:
        """This node and all below it, parents first."""
        todo = [self]
        while todo:
            node = todo.pop()
            yield node
            todo += reversed(node.children)

    def to_dict(self) -> dict[str, Any]:
        return _assemble(self._rows(), lambda name, span, *rest: dict(zip(self.__slots__, (name, list(span), *rest))))

    def _rows(self) -> list[_NodeRow]:
        return [(node.name, node.span, node.attributes, len(node.children)) for node in self.walk()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._rows() == other._rows()

    def __repr__(self) -> str:
        return f"Node({self.name!r}, {self.span}, {self.attributes}, {len(self.children)} children)"

    def __reduce__(self) -> tuple[object, ...]:
        return _assemble, (self._rows(), Node)


def _assemble(rows: list[_NodeRow], make: Callable[..., _Tree]) -> _Tree:
    stack: list[_Tree] = []
    for *fields, size in reversed(rows):
        stack.append(make(*fields, [stack.pop() for _ in range(size)]))
    return stack[0]


def tree_of(grammar: Grammar, visits: list[Visit]) -> Node:
    stack: list[list[Node]] = []  # what each node adds to its parent's children
    for visit in visits:
        step = visit.step
        if step.edit == "insert":
            continue
        # In place, since the first child of a repeat holds all its earlier elements.
        children = reduce(iadd, [stack.pop() for _ in visit.children][::-1]) if visit.children else []
        if step.kind == "alternative" and "." in step.owner:  # a repeat or a group
            stack.append(children)
            continue
        attributes = {name: reported(value) for name, value in visit.items() if name.isidentifier()}
        if HAS_TIMES and grammar.features:
            grammar.features.show_times(step.owner, attributes)
        stack.append([Node(grammar.spellings.get(step.owner, step.owner), visit.span, attributes, children)])
    return stack[0][0]


def edits_of(grammar: Grammar, pattern: Pattern, steps: Sequence[str]) -> list[dict[str, Any]]:
    edits = []
    size = len(pattern.symbols)
    done = grammar.steps[steps[-1]].rotation
    for text in steps:
        step = grammar.steps[text]
        reads = step.kind == "terminal" and step.edit != "delete"
        if step.edit:
            position = done - size if done + reads > size else done
            found = pattern.symbols[position] if reads else None
            expected = None if step.edit == "insert" else grammar.spellings.get(step.owner, step.owner)
            edits.append({"edit": step.edit, "position": position, "found": found, "expected": expected})
        done += reads
    return edits
