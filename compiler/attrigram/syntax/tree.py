"""The syntax tree. A node's kind is the name of its rule in asg.lark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from attrigram.diagnostics import Span

_LAYOUT = re.compile(r"""(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?:\s|#.*)+""")


@dataclass(eq=False)
class Syntax:
    kind: str
    span: Span
    parts: list["Syntax"] = field(default_factory=list)
    text: str = ""
    """What a leaf stands for: a name, an operator, a number as written, or a string's value."""

    def __getitem__(self, index: int) -> "Syntax":
        return self.parts[index]

    @property
    def only(self) -> "Syntax | None":
        """What an optional clause holds."""
        return self.parts[0] if self.parts else None

    def walk(self) -> Iterator["Syntax"]:
        todo = [self]
        while todo:
            node = todo.pop()
            yield node
            todo += reversed(node.parts)

    @property
    def one_line(self) -> str:
        """The author's text without comments and layout, which must not reach a module's diff."""
        return _LAYOUT.sub(lambda match: match["string"] or " ", self.span.text).strip()
