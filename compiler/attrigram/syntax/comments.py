"""The author's comments, each with the statement, alternative or equation that it speaks of."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from attrigram.diagnostics import Span
from attrigram.syntax.tree import VERBATIM, Syntax

_COMMENT = re.compile(rf"```python[ \t]*\n[\s\S]*?\n[ \t]*```(?=[ \t]*(?:\n|\Z))|{VERBATIM}|#(.*)")
_IN_RULES = ("rule", "alternative", "assign", "local")


@dataclass
class Remarks:
    """The text of the comments on one part: those on lines of their own, and those at the end of a line."""

    above: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)


class Comments:
    """Of one grammar's statements. Each comment is handed out once."""

    def __init__(self, statements: list[Syntax]) -> None:
        self.parts: list[Span] = []
        self.remarks: dict[int, Remarks] = {}
        found = list(_comments(statements))
        if not found:
            return
        self.parts = sorted((part.span for node in statements for part in _parts(node)), key=lambda span: span.start)
        self.starts = [part.start for part in self.parts]
        self.parents = self._parents()
        for comment in found:
            self._attach(comment)

    def take(self, span: Span) -> Remarks:
        """Those of the innermost part in which a span begins."""
        if not self.remarks or span.source is not self.parts[0].source:
            return Remarks()
        return self.remarks.pop(self._around(span.start), Remarks())

    def rest(self) -> list[tuple[Span, Remarks]]:
        return [(self.parts[index], remarks) for index, remarks in sorted(self.remarks.items())]

    def _parents(self) -> list[int]:
        parents: list[int] = []
        for index, part in enumerate(self.parts):
            parent = index - 1
            while parent >= 0 and self.parts[parent].end <= part.start:
                parent = parents[parent]
            parents.append(parent)
        return parents

    def _around(self, position: int) -> int:
        index = bisect_right(self.starts, position) - 1
        while index >= 0 and self.parts[index].end <= position:
            index = self.parents[index]
        return index

    def _attach(self, comment: Span) -> None:
        text = comment.source.text
        line = text.rfind("\n", 0, comment.start) + 1
        is_beside = bool(text[line : comment.start].strip())
        around = self._around(comment.start)
        index = bisect_left(self.starts, line)  # the first part that begins on this line, or after it
        limit = comment.start if is_beside else self.parts[around].end if around >= 0 else len(text)
        if index == len(self.parts) or self.starts[index] >= limit:
            index = around if around >= 0 else max(index - 1, 0)
        remarks = self.remarks.setdefault(index, Remarks())
        (remarks.beside if is_beside else remarks.above).append(comment.text[1:].rstrip())


def _parts(node: Syntax) -> Iterator[Syntax]:
    if node.kind in ("terminals", "givens"):
        yield from node.parts
    elif node.kind == "rule":
        yield from (part for part in node.walk() if part.kind in _IN_RULES)
    else:
        yield node
        if node.parts and node[-1].kind == "body":
            yield from (part for statement in node[-1].parts for part in _parts(statement))


def _comments(statements: list[Syntax]) -> Iterator[Span]:
    """Those directly above a grammar are its own, and those after the last grammar of a file are that one's."""
    if not statements:
        return
    source = statements[0].span.source
    text = source.text
    start = text.rfind("\n", 0, statements[0].span.start) + 1
    while start and _is_remark(text[text.rfind("\n", 0, start - 1) + 1 : start]):
        start = text.rfind("\n", 0, start - 1) + 1
    last, *following = text[statements[-1].span.end :].split("\n")
    end = len(text) if all(map(_is_remark, following)) else statements[-1].span.end + len(last)
    if text.find("#", start, end) >= 0:
        found = _COMMENT.finditer(text, start, end)
        yield from (Span(source, *match.span()) for match in found if match[1] is not None)


def _is_remark(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")
