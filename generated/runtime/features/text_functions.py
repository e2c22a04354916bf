# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The functions on text. An id that is an integer counts as its digits, and what is undefined raises."""

import re
from itertools import groupby

_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if type(value) is not int:
        raise TypeError
    return str(value)


def shape_of(text: str) -> str:
    """`Ab12` is `Xxd`: capitals, other letters and digits, with each run as one. Other characters stay."""
    kinds = ("d" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in text)
    return "".join(kind for kind, _ in groupby(kinds))


def number_of(text: str) -> float:
    if not _DECIMAL.fullmatch(text.strip()):
        raise ValueError
    return float(text)


def matches_whole(text: str, expression: str) -> bool:
    return re.fullmatch(expression, text) is not None
