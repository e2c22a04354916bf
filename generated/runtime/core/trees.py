# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Parse trees in the author's own rules. Nothing here recurses, so a tree may be of any depth."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import Any, TypeVar

from ..flags import HAS_TIMES
from .derivations import Visit, evaluate_steps, visits_of
from .grammar import Grammar
from .values import Pattern, reported

_NodeRow = tuple[str, tuple[int, int], dict[str, Any], int]  # a node, with the number of its children
_MANY_STEPS = 10_000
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


def tree_of_steps(grammar: Grammar, pattern: Pattern, steps: Sequence[str]) -> Node:
    """A long pattern makes millions of objects and no cycle, so looking for cycles would take half the time."""
    pauses = len(steps) > _MANY_STEPS and gc.isenabled()
    if pauses:
        gc.disable()
    try:
        visits = evaluate_steps(grammar, pattern, steps) if grammar.tours else visits_of(grammar, pattern, steps)
        return tree_of(grammar, visits, lets_go=True)
    finally:
        if pauses:
            gc.enable()


def tree_of(grammar: Grammar, visits: Iterable[Visit], lets_go: bool = False) -> Node:
    """If it `lets_go`, each visit loses its children, so that only those on the stack take memory."""
    stack: list[list[Node]] = []  # what each node adds to its parent's children
    for visit in visits:
        step = visit.step
        if step.edit == "insert":
            continue
        # In place, since the first child of a repeat holds all its earlier elements.
        count = len(visit.children)
        if count == 0:
            stack.append([])
        elif count == 2:
            last = stack.pop()
            stack[-1] += last
        elif count > 2:
            stack[-count:] = [reduce(iadd, stack[-count:])]
        if lets_go:
            visit.children = ()
        if step.kind == "alternative" and "." in step.owner:  # a repeat or a group
            continue
        attributes = {name: reported(value) for name, value in visit.items() if name.isidentifier()}
        if HAS_TIMES and grammar.features:
            grammar.features.show_times(step.owner, attributes)
        stack[-1] = [Node(grammar.spellings.get(step.owner, step.owner), visit.span, attributes, stack[-1])]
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
