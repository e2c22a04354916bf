"""The text in a table's cells, as values. What is no number stays text, and the module says where it is."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from attrigram.data.dates import unmistakable
from attrigram_templates.runtime.features.times import ANY_DATE_ORDER

_STAMP = re.compile(r"\d[-/:]\d|^\s*(?:19|20)\d{6}\s*$")
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"}
_SIGNS = str.maketrans("\u2212\uff0d\uff0e", "--.")
"""The minus sign, and the full-width forms."""
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\u2019\xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")
_IN_BRACKETS = re.compile(r"""[][()]|"[^"]*"|'[^']*'|[^][()\s,;]+""")
_NUMPY_SCALAR = re.compile(r"""("[^"]*"|'[^']*')|\bnp\.(?:\w+\(("[^"]*"|'[^']*'|[^()]*)\)|(True|False)_)""")
_NUMPY_WHOLE_NUMBERS = re.compile(r"\[\s*-?\d+\.?(?:\s+-?\d+\.?)+\s*\]")
_BRACKETED_AMOUNT = re.compile(r"\(\s*\d(?:[\d.]|,(?=\d{3}\b))*\s*\)")
"""An accountant's negative number, and no list."""
_DATE_AND_TIME = re.compile(r"[-./]\d+ +\d\d?:\d\d")
_SEPARATOR = re.compile(r"(?:(?<!\s)\s++)?[;|]\s*|,\s+|[ \t\r\n]+")


class Unclear(ValueError):
    """A record whose cells cannot be read, or not in just one way."""


def is_list(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, list)
    if _BRACKETED_AMOUNT.fullmatch(cell.strip()):
        return False
    return cell.lstrip().startswith(("[", "(")) or bool(_SEPARATOR.search(cell.strip())) or cell.count(",") > 1


def _without_numpy(text: str) -> str:
    """`[np.float64(1.5), np.True_]` is how pandas writes `[1.5, True]` since NumPy 2."""
    return _NUMPY_SCALAR.sub(lambda match: match[match.lastindex or 0], text) if "np." in text else text


class Cells:
    """A cell that is not text is its own value."""

    def __init__(self, mark: str = ".", symbols: Iterable[str] = ()) -> None:
        self.mark, self.named = mark, set(symbols)
        self.date_orders = ANY_DATE_ORDER

    def number(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        text = cell.strip().translate(_SIGNS)
        if text.lower() in _MISSING:
            return None
        if either := _EITHER.fullmatch(text):
            if either[1] != self.mark:
                raise Unclear(f"{text} may be a fraction or thousands: use one decimal mark, and group no digits")
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return cell

    def numbers(self, cells: Sequence[Any]) -> list[Any]:
        if self.mark == ".":
            with suppress(TypeError, ValueError):
                return [None if cell == "" or cell is None else float(cell) for cell in cells]
        return list(map(self.number, cells))

    def identifier(self, cell: Any) -> Any:
        """`7` is an integer, as in JSON, but `07` and `NA` are text."""
        if not isinstance(cell, str):
            return cell
        return int(text) if _INTEGER.fullmatch(text := cell.strip()) else text or None

    def text(self, cell: Any) -> Any:
        """A symbol, a label or an id. The grammar may name a symbol with a space in it."""
        return cell if not isinstance(cell, str) or cell in self.named else cell.strip() or None

    def symbols(self, cell: Any) -> Any:
        """A list as JSON or pandas writes it, unless the brackets may be symbols themselves."""
        if not isinstance(cell, str):
            return cell
        text = cell.strip()
        if text.startswith(('["', "['")) or (text.startswith("[") and "[" not in self.named):
            text = _without_numpy(text)
            if _NUMPY_WHOLE_NUMBERS.fullmatch(text):
                return [part.removesuffix(".") for part in text[1:-1].split()]
            # Python would join the texts of a NumPy array, which have no commas between them.
            for parse, spelling in (json.loads, text), (ast.literal_eval, re.sub(r"'\s+'", "', '", text)):
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    if isinstance(found := parse(spelling), list) and not {list, dict, tuple} & set(map(type, found)):
                        return found if found or self.named else text
        return cell.strip()

    def time(self, cell: object) -> object:
        """Seconds are a number, but `20240325` is a date."""
        if isinstance(cell, str) and _STAMP.search(cell):
            return unmistakable(cell.strip(), self.date_orders)
        return self.number(cell)

    def times(self, cell: Any) -> Any:
        """A list of them. A time stamp may have a space in it."""
        if isinstance(cell, str) and not cell.lstrip().startswith(("[", "(")) and _DATE_AND_TIME.search(cell):
            return [self.time(part) for part in re.split("[;|,]", cell)]
        return self.listed(cell)

    def listed(self, cell: Any, is_id: bool = False) -> Any:
        """`[1, null]`, `[1 nan]`, `1 NA`, `1;` or `1,,2`. Brackets may be nested."""
        if not isinstance(cell, str):
            return cell
        value, text = self.identifier if is_id else self.number, cell.strip()
        if _BRACKETED_AMOUNT.fullmatch(text):
            return cell
        if not text.startswith(("[", "(")):
            parts = _SEPARATOR.split(text)
            parts = text.split(",") if len(parts) == 1 and (is_id or self.mark == "." or text.count(",") > 1) else parts
            return list(map(value, parts)) if text else None
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        text = _without_numpy(text)
        value, stack = value if is_id else Cells().number, list[list[Any]]([[]])
        for part in _IN_BRACKETS.findall(text):
            if part in "[(":
                stack[-1].append(inner := list[Any]())
                stack.append(inner)
            elif part in "])":
                if not stack[1:] or len(stack) > 8:
                    return cell
                stack.pop()
            else:
                stack[-1].append(
                    part[1:-1] if part[0] in "'\"" else None if part in ("None", "nan", "<NA>") else value(part)
                )
        return stack[0][0] if len(stack) == len(stack[0]) == 1 else cell


class TypedCells(Cells):
    """In Parquet or a data frame, text is as exact as in JSON. Only where a number is needed is it read as one."""

    def text(self, cell: Any) -> Any:
        return cell

    identifier = symbols = text
