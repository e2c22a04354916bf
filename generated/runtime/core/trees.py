# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Parse trees in the author's own rules. Nothing here recurses, so a tree may be of any depth."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import Any

from ..flags import HAS_ERRORS
from .channel import INSERTED
from .derivations import Visit
from .grammar import Grammar
from .values import Pattern, reported


class Node:
    """A rule or a terminal, over the tokens `span[0]` to `span[1] - 1`."""

    __slots__ = ("name", "span", "attributes", "children")

    def __init__(self, name: str, span: tuple[int, int], attributes: dict[str, Any], children: list[Node]) -> None:
        self.name, self.span, self.attributes, self.children = name, span, attributes, children

    def walk(self) -> Iterator[Node]:
        """This node and all below it, parents first."""
        todo = [self]
        while todo:
            yield (node := todo.pop())
            todo += reversed(node.children)

    def to_dict(self) -> Any:
        return _assemble(self._rows(), lambda name, span, *rest: dict(zip(self.__slots__, (name, list(span), *rest))))

    def _rows(self) -> list[Any]:
        return [(node.name, node.span, node.attributes, len(node.children)) for node in self.walk()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._rows() == other._rows()

    def __repr__(self) -> str:
        return f"Node({self.name!r}, {self.span}, {self.attributes}, {len(self.children)} children)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _assemble, (self._rows(), Node)


def _assemble(rows: list[Any], make: Callable[..., Any]) -> Any:
    stack: list[Any] = []
    for *fields, size in reversed(rows):
        stack.append(make(*fields, [stack.pop() for _ in range(size)]))
    return stack[0]


def tree_of(grammar: Grammar, visits: list[Visit]) -> Node:
    stack: list[list[Node]] = []  # what each node adds to its parent's children
    for visit in visits:
        name = grammar.productions[visit.step].rule if visit.step in grammar.productions else visit.step
        if HAS_ERRORS and grammar.has_errors:
            if name == INSERTED:
                continue
            name = name.rpartition(" ")[2]
        # In place, since the first child of a repeat holds all its earlier elements.
        children = reduce(iadd, [stack.pop() for _ in visit.children][::-1] or [list[Node]()])
        if "." in name and name in grammar.rules:
            stack.append(children)
            continue
        name = grammar.spellings.get(name, name)
        stack.append([Node(name, visit.span, {k: reported(v) for k, v in visit.items() if k.isidentifier()}, children)])
    return stack[0][0]


def edits_of(grammar: Grammar, pattern: Pattern, steps: Sequence[str]) -> list[dict[str, Any]]:
    edits, done = [], int(steps[-1].split()[1]) if steps[-1].startswith("rotate ") else 0
    for step in (step for step in steps if step not in grammar.productions):
        edit, _, terminal = ("insert", "", "") if step == INSERTED else step.rpartition(" ")
        position, done = done, done + (edit != "delete")
        if edit and edit != "rotate":
            position -= len(pattern[0]) * (position > len(pattern[0]) - (edit != "delete"))
            terminal = grammar.spellings.get(terminal, terminal)
            found = None if edit == "delete" else pattern[0][position]
            edits.append({"edit": edit, "position": position, "found": found, "expected": terminal or None})
    return edits
