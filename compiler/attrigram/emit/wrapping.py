"""Breaks long lines of Python along their syntax trees, much as `ruff format` does.

Unlike it, this keeps `a if b` together in a chain of conditions, and fills lines with the numbers of a vector.
"""

import ast
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from attrigram.emit.layout import INDENT, WIDTH, indent

_SUMS = (ast.Add, ast.Sub)
_NUMBERS_IN_A_ROW = (10, 8, 5, 4, 2, 1)
_LEAST_FOR_A_VALUE = 24
_OPENING_QUOTES = ' = """', "r'''"
_CLOSING_QUOTES = '"""', "'''"
_Node = ast.expr | ast.arg


class _Piece(NamedTuple):
    """A node, with the text that stays on its first line and on its last."""

    before: str
    node: _Node
    after: str


def wrap(lines: Iterable[str]) -> list[str]:
    """Leaves the rows of a text table, and JSON, as they are."""
    wrapped: list[str] = []
    in_string = False
    for line in lines:
        text = line.lstrip(" ")
        in_string = not text.startswith(_CLOSING_QUOTES) if in_string else text.endswith(_OPENING_QUOTES)
        margin = line[: len(line) - len(text)]
        if len(line) <= WIDTH or "\n" in line or in_string:
            wrapped.append(line)
        elif text.startswith("#"):
            words = text[1:].strip()
            wrapped += textwrap.wrap(words, WIDTH, initial_indent=f"{margin}# ", subsequent_indent=f"{margin}# ")
        else:
            wrapped += [margin + each for each in broken(text, WIDTH - len(margin))]
    return wrapped


def broken(text: str, room: int, always: bool = False) -> list[str]:
    """A statement, a block's first line, an argument or an entry of a dict. `always` breaks one that would fit."""
    frames = [("{", "}"), ("f(", ")")] if text.endswith(",") else [("", " pass" * text.endswith(":"))]
    for opening, closing in frames:
        with suppress(SyntaxError):
            line = _Line(opening, text, closing)
            return line.laid_out(room, always)
    return [text]


def _head_of(value: ast.expr) -> int:
    """The room that an assigned value needs on the line where it begins."""
    name = _end(value.func) - value.col_offset if isinstance(value, ast.Call) else 0
    return max(name + len(" = ()"), _LEAST_FOR_A_VALUE)


class _Line:
    def __init__(self, opening: str, text: str, closing: str) -> None:
        self.source = f"{opening}{text}{closing}".encode()  # a node's columns count bytes
        self.start = len(opening)
        self.end = len(self.source) - len(closing)
        self.is_framed = bool(opening)
        self.statement = ast.parse(self.source.replace(b"elif ", b"if   ", text.startswith("elif "))).body[0]

    def text(self, start: int, end: int | None) -> str:
        return self.source[start:end].decode()

    def flat(self, piece: _Piece) -> str:
        return piece.before + self.text(piece.node.col_offset, piece.node.end_col_offset) + piece.after

    def piece(self, start: int, node: _Node, end: int) -> _Piece:
        return _Piece(self.text(start, node.col_offset), node, self.text(_end(node), end))

    def laid_out(self, room: int, always: bool) -> list[str]:
        match self.statement:
            case ast.FunctionDef(args=ast.arguments(args=[first, *_] as parameters)):
                end = _end(parameters[-1])
                items = self.items(first.col_offset, parameters, end)
                return self.brackets(self.text(0, first.col_offset), items, self.text(end, self.end), room, True)
            case ast.Expr(value=ast.Dict(values=[node]) | ast.Set(elts=[node])) if self.is_framed:
                pass
            case ast.Expr(value=ast.Call(args=[], keywords=[ast.keyword(value=node)])) if self.is_framed:
                pass
            case ast.If(test=node) | ast.While(test=node) | ast.For(iter=node):
                pass
            case ast.Assign(targets=[ast.Tuple() as names], value=node) if _end(names) + _head_of(node) > room:
                *lines, last = self.lines(self.piece(0, names, _end(names)), room, False, always=True)
                value = self.piece(_end(names), node, self.end)
                return [*lines, *self.lines(value._replace(before=last + value.before), room, False)]
            case ast.Assign(value=node) | ast.AugAssign(value=node):
                pass
            case ast.AnnAssign(value=ast.expr() as node) | ast.Return(value=ast.expr() as node):
                pass
            case ast.Expr(value=node) if not self.is_framed:
                pass
            case _:
                return [self.text(self.start, self.end)]
        piece = self.piece(self.start, node, self.end)
        return self.lines(piece, room, is_free=self.is_framed and not piece.before, always=always)

    def lines(self, piece: _Piece, room: int, is_free: bool, always: bool = False) -> list[str]:
        """A piece `is_free` if it may be broken at an operator without brackets of its own."""
        flat = self.flat(piece)
        if len(flat) <= room and not always:
            return [flat]
        before, node, after = piece
        match node:
            case ast.IfExp() | ast.BoolOp() | ast.BinOp() | ast.Compare():
                if not (before.endswith("(") and after.startswith(")")):
                    if is_free:
                        return self.operation(before, node, after, room)
                    before += "("
                    after = f"){after}"
                inner = _Piece("", node, "")
                return [before, *indent(self.lines(inner, room - len(INDENT), True, always)), after]
            case ast.Call(func=function) if node.args or node.keywords:
                opened = _end(function) + 1
                arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
                items = self.items(opened, arguments, _end(node) - 1)
                return self.brackets(before + self.text(node.col_offset, opened), items, f"){after}", room, True)
            case ast.Tuple(elts=[first, *_]) if first.col_offset == node.col_offset:
                return self.brackets(
                    f"{before}(", self.items(node.col_offset, node.elts, _end(node)), f"){after}", room
                )
            case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts) | ast.Dict(values=parts) if parts:
                text = self.flat(_Piece("", node, ""))
                items = self.items(node.col_offset + 1, parts, _end(node) - 1)
                is_short = len(parts) == 1 and not isinstance(node, ast.Tuple)
                return self.brackets(before + text[0], items, text[-1] + after, room, is_short)
            case ast.Lambda(body=inner_node) | ast.UnaryOp(operand=inner_node) | ast.Starred(value=inner_node):
                pass
            case ast.Subscript(value=ast.Name(), slice=ast.Tuple(elts=parts) as index):
                items = self.items(index.col_offset, parts, _end(index))
                return self.brackets(before + self.text(node.col_offset, index.col_offset), items, f"]{after}", room)
            case ast.Subscript(value=inner_node):
                pass
            case _:
                return [flat]
        inner = self.piece(node.col_offset, inner_node, _end(node))
        return self.lines(_Piece(before + inner.before, inner_node, inner.after + after), room, False)

    def items(self, start: int, nodes: Sequence[_Node], end: int) -> list[_Piece]:
        """What stands between commas. A key or a keyword goes before its value."""
        commas = [self.source.index(b",", _end(node)) for node in nodes[:-1]]
        starts = [start, *(comma + 2 for comma in commas)]
        ends = [*commas, end - self.source.endswith(b",", 0, end)]
        return [self.piece(*each) for each in zip(starts, nodes, ends)]

    def brackets(
        self, opening: str, items: list[_Piece], closing: str, room: int, may_share: bool = False
    ) -> list[str]:
        room -= len(INDENT)
        texts = [self.flat(item) for item in items]
        if may_share and len(", ".join(texts)) <= room:
            rows = [", ".join(texts)]
        elif all(not item.before and _is_number(item.node) for item in items):
            # As many in each row, so that a change to one number moves no other.
            widest = max(map(len, texts)) + 2
            step = next((count for count in _NUMBERS_IN_A_ROW if count * widest <= room), 1)
            rows = [", ".join(texts[i : i + step]) + "," for i in range(0, len(texts), step)]
        else:
            comma = "" if may_share and len(items) == 1 else ","
            ended = [item._replace(after=item.after + comma) for item in items]
            rows = [row for item in ended for row in self.lines(item, room, not item.before)]
        return [opening, *indent(rows), closing]

    def operation(self, before: str, node: ast.expr, after: str, room: int) -> list[str]:
        """A line begins with each operator."""
        operands = self.operands(node)
        cuts = [self.source.index(b" ", _end(operand)) for operand in operands[:-1]]
        starts = [node.col_offset, *(cut + 1 for cut in cuts)]
        pieces = [self.piece(*each) for each in zip(starts, operands, [*cuts, _end(node)])]
        pieces[0] = pieces[0]._replace(before=before + pieces[0].before)
        pieces[-1] = pieces[-1]._replace(after=pieces[-1].after + after)
        rows = [self.lines(piece, room, not isinstance(node, ast.IfExp)) for piece in pieces]
        lines = rows[0]
        for piece, (earlier, own) in zip(pieces[1:], pairwise(rows)):
            joined = f"{earlier[0]} {own[0]}"
            if piece.before.startswith("if ") and len(earlier) == len(own) == 1 and len(joined) <= room:
                lines = [*lines[:-1], joined]
            else:
                lines = [*lines, *own]
        return lines

    def operands(self, node: ast.expr) -> list[ast.expr]:
        """Of a whole chain of operators that bind alike."""
        match node:
            case ast.IfExp(orelse=ast.IfExp() as rest) if _end(rest) == _end(node):
                return [node.body, node.test, *self.operands(rest)]
            case ast.IfExp():
                return [node.body, node.test, node.orelse]
            case ast.BinOp(left=ast.BinOp() as left) if left.col_offset == node.col_offset:
                is_alike = isinstance(left.op, _SUMS) == isinstance(node.op, _SUMS)
                return [*(self.operands(left) if is_alike else [left]), node.right]
            case ast.BinOp():
                return [node.left, node.right]
            case ast.Compare():
                return [node.left, *node.comparators]
        assert isinstance(node, ast.BoolOp)
        return node.values


def _end(node: _Node) -> int:
    return node.end_col_offset or 0


def _is_number(node: _Node) -> bool:
    value = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(value, ast.Constant) and not isinstance(value.value, str)
