"""How strings of symbols split where no grammar names the symbols. A module splits at spaces, or into characters."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from attrigram.files import UserError

_SAMPLE = 500
_LIST_MARKS = (",", ";", "|")
_PATH_MARKS = ("->", "=>", "\u2192", ">", "/", "-", ":", "+")
"""These stand inside symbols and character strings too, so only plain words between them count."""
_ITEM = re.compile(r"\s*\w(?:[\w .:/+-]*[\w+])?")
_WORD = re.compile(r"[^\W\d]\w{2,}")


def long_symbol(strings: Collection[str | Sequence[str]], records: Sequence[object]) -> str | None:
    """A symbol of several characters. If there is one, a string without spaces is one symbol, and not its characters.

    `strings` has the symbols of `records`, where such strings are still whole. Raises UserError if neither way is safe.
    """
    _refuse_joined_words(records)
    unspaced = {text for text in strings if isinstance(text, str) and len(text) > 1}
    if not unspaced:
        return None
    spaced = [symbols for symbols in strings if not isinstance(symbols, str)]
    known = set[str]().union(*spaced)
    long = min((symbol for symbol in known if len(symbol) > 1), default=None)
    unknown = unspaced - known
    if long and len(unknown) > max(4 * len(spaced), 10):
        raise UserError(
            f"most `symbols` have no spaces, like {min(unknown)!r:.40}, but a few are spaced or listed and hold a long "
            f"symbol, like {long!r:.40}. If each character is a symbol, remove those spaces; otherwise give lists"
        )
    return long


def _refuse_joined_words(records: Sequence[object]) -> None:
    sample = (each.get("symbols") for each in records[:: len(records) // _SAMPLE + 1 | 1] if isinstance(each, Mapping))
    texts = [text.strip() for text in sample if isinstance(text, str)]
    for mark in (*_LIST_MARKS, *_PATH_MARKS):
        if _separates(mark, texts):
            example = next(text for text in texts if mark in text)
            raise UserError(
                f"`symbols` such as {example!r:.40} seem to be separated by `{mark}`, but only spaces separate them. "
                f"Put spaces in its place, or give each pattern as a list, in which `{mark}` may be a symbol too"
            )


def _separates(mark: str, texts: list[str]) -> bool:
    """Whether the mark stands between names, and the names recur as those of an alphabet do."""
    marked = [text for text in texts if mark in text]
    if len(marked) <= len(texts) / 4:
        return False
    if any(" " in text for text in marked) and all(mark in word.strip(mark) for t in marked for word in t.split()):
        return False  # it is part of each symbol, as in `dog|noun barks|verb`
    name = _ITEM if mark in _LIST_MARKS else _WORD
    lists = [text.removesuffix(mark).split(mark) for text in marked]
    well_formed = [parts for parts in lists if all(map(name.fullmatch, parts))]
    if len(well_formed) < 0.9 * len(lists):
        return False
    if mark in _LIST_MARKS and not any(" " in part.strip() for parts in well_formed for part in parts):
        return True
    counts = Counter(part.strip() for parts in well_formed for part in parts)
    return len(counts) <= counts.total() / 4
