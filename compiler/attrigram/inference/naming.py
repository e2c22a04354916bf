"""Names for rules and alternatives, made from the user's symbols."""

import unicodedata
from itertools import count

from attrigram.syntax.reader import RESERVED

_LONGEST = 40


def is_name(text: str) -> bool:
    return text.isidentifier() and text not in RESERVED and unicodedata.normalize("NFKC", text) == text


def name_part(text: str) -> str:
    """As much of some text as can stand inside a name."""
    spelling = unicodedata.normalize("NFKC", text)[:_LONGEST]
    return "".join(c if c.isalnum() and f"_{c}".isidentifier() else "_" for c in spelling)


def unused(stem: str, taken: set[str]) -> str:
    """The stem, with a number if it needs one. The name is added to `taken`."""
    name = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)
    taken.add(name)
    return name
