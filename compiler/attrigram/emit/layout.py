"""Python literals, names and line breaks."""

import json
import keyword
import re
import textwrap
from collections.abc import Iterable, Iterator

from attrigram.diagnostics import printable
from attrigram.portable import BUILTIN_NAMES

WIDTH = 120
INDENT = "    "
_PIECE = re.compile(r""""(?:[^"\\]|\\.)*"|[][(){}]|, | (?:if|else|or|and|[-+*/]) """)
_WEAKEST_FIRST = [(", ",), (" if ", " else "), (" or ",), (" and ",), (" + ", " - "), (" * ", " / ")]


def quote(text: str) -> str:
    """A string literal on one line, with nothing invisible in it."""
    return printable(json.dumps(text, ensure_ascii=False))


def literal(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return tuple_of(map(literal, value))
    return quote(value) if isinstance(value, str) else repr(value)


def tuple_of(parts: Iterable[str]) -> str:
    texts = list(parts)
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"


def indent(lines: Iterable[str]) -> list[str]:
    return [line and INDENT + line for line in lines]


def block(opening: str, lines: Iterable[str], closing: str) -> list[str]:
    inner = indent(lines)
    return [opening, *inner, closing] if inner else [opening + closing]


def comment(text: str) -> str:
    return "# " + printable(text)


def heading(text: str) -> str:
    """A comment that opens a part of a module. A search for `# ---` lists the parts."""
    return textwrap.fill(" ".join(text.split()), WIDTH, initial_indent="# --- ", subsequent_indent="#     ")


class Names:
    """Identifiers made from the grammar's names, apart from each other and from the runtime's, which begin with `_`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = {*keyword.kwlist, *BUILTIN_NAMES, "l", "I", "O", *taken}
        self.given: dict[object, str] = {}

    def __call__(self, wish: str, key: object = None) -> str:
        key = wish if key is None else key
        if key not in self.given:
            name = "_".join(
                re.findall(r"[^\W_]+", wish if wish.isidentifier() else wish.encode("ascii", "ignore").decode())
            )
            name = name if name.isidentifier() else f"n{name}"
            while name in self.taken:
                name += "_"
            self.taken.add(name)
            self.given[key] = name
        return self.given[key]

    def inner(self) -> "Names":
        """For a nested function."""
        return Names(self.taken)


def wrap(lines: Iterable[str]) -> list[str]:
    """Breaks the lines that are too long, but not those of a text table. One that ends in a comma is in brackets."""
    wrapped: list[str] = []
    in_string = False
    for line in lines:
        text = line.lstrip(" ")
        in_string = text != '"""' if in_string else text.endswith(' = """')
        margin = line[: len(line) - len(text)]
        if len(line) <= WIDTH or "\n" in line or in_string:
            wrapped.append(line)
        elif text.startswith("# "):
            wrapped += textwrap.wrap(text[2:], WIDTH, initial_indent=f"{margin}# ", subsequent_indent=f"{margin}#   ")
        else:
            statement = re.fullmatch(r"([\w, ]+ \+?= |return |if (?:not )?)(.*?)(:?)", text)
            if statement and not text.endswith(",") and any(depth == 0 for _, depth in _breaks(statement[2])):
                text = f"{statement[1]}({statement[2]}){statement[3]}"
            wrapped += _open_bracket(text, margin)
    return wrapped


def _breaks(text: str) -> Iterator[tuple[re.Match[str], int]]:
    depth = 0
    for match in _PIECE.finditer(text):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if match[0][-1] == " ":
            yield match, depth


def _open_bracket(text: str, margin: str, most: int = 40) -> list[str]:
    """Puts the contents of the widest bracket on lines of their own, and so on for `most` of those after it."""
    opened: list[int] = []
    start = end = 0
    for match in _PIECE.finditer(text):
        if match[0] in "([{":
            opened.append(match.end())
        elif match[0] in ")]}" and opened and match.start() - (first := opened.pop()) > end - start:
            start, end = first, match.start()
    if len(margin + text) <= WIDTH or start == end or not most:
        return [margin + text]
    inside = _fill(text[start:end], margin + INDENT)
    return [margin + text[:start], *inside, *_open_bracket(text[end:], margin, most - 1)]


def _fill(text: str, margin: str) -> list[str]:
    if len(margin + text) <= WIDTH:
        return [margin + text]
    outer = [match for match, depth in _breaks(text) if depth == 0]
    for marks in _WEAKEST_FIRST:
        if cuts := [match.end() - 1 if match[0] == ", " else match.start() for match in outer if match[0] in marks]:
            pieces = [text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(text)])]
            # Rows and entries stand alone, so that a change to one does not move the others.
            alone = marks == (", ",) and any(re.search(r"[\[{(]|: ", piece) for piece in pieces)
            rows = pieces[:1]
            for piece in pieces[1:]:
                if alone or len(f"{margin}{rows[-1]} {piece}") > WIDTH - 8:
                    rows.append(piece)
                else:
                    rows[-1] += f" {piece}"
            return [line for row in rows for line in _fill(row, margin)]
    return _open_bracket(text, margin)
