# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`input text`: cuts a string into tokens, and remembers where each one stood."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property

SOURCE_TEXT = "text()"  # where a pattern's values have its `TokenText`
_SPLITS = {
    "words": r"[^\W_]+|\S",
    "spaces": r"\S+",
    "characters": r"(?s).",
    "lines": r"(?<![^\r\n])[^\S\r\n]*+\S[^\r\n]*",
}
_SEPARATORS = {"characters": "", "lines": "\n"}


@cache
def _words_with_marks() -> re.Pattern[str]:
    """To `re`, an accent that stands apart or a Devanagari vowel is no part of a word."""
    marks = "".join(c for c in map(chr, range(0x300, 0x1F000)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[^\W_](?:[^\W_]|[{marks}])*+|\S")


class Splitter:
    """`split` is one of `words`, `spaces`, `characters` and `lines`, unless an `expression` finds the tokens."""

    def __init__(self, split: str = "", expression: str = "") -> None:
        self.split = split
        self.separator = _SEPARATORS.get(split, " ")
        self._finder = re.compile(expression or _SPLITS[split])

    def finder(self, text: str) -> re.Pattern[str]:
        return _words_with_marks() if self.split == "words" and not text.isascii() else self._finder

    def tokens(self, text: str) -> list[str]:
        finder = self._finder if text.isascii() else self.finder(text)
        tokens = [match[0] for match in finder.finditer(text)] if finder.groups else finder.findall(text)
        return tokens if self.split or all(tokens) else list(filter(None, tokens))

    def text_of(self, text: str) -> TokenText:
        found = TokenText(text)
        found.splitter = self
        return found

    def joined(self, symbols: Sequence[str]) -> TokenText:
        """For a record that brings its own tokens."""
        found = self.text_of(self.separator.join(symbols))
        found.offsets = []
        start = 0
        for symbol in symbols:
            found.offsets.append((start, start + len(symbol)))
            start += len(symbol) + len(self.separator)
        return found


class TokenText(str):
    """A record's text. Token i of the pattern is the characters `offsets[i][0]` to `offsets[i][1] - 1`."""

    splitter: Splitter
    is_in_order = True

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        found = list(map(re.Match.span, self.splitter.finder(self).finditer(self)))
        return found if self.splitter.split else [(start, end) for start, end in found if start < end]

    def reordered(self, order: Sequence[int]) -> TokenText:
        found = self.splitter.text_of(self)
        found.offsets = [self.offsets[i] for i in order]
        found.is_in_order = False
        return found

    def part(self, first: int, past: int) -> TokenText:
        """Of a pattern of some of the tokens."""
        offsets = self.offsets[first:past]
        if not (self.is_in_order and offsets):
            return self.splitter.joined([self[start:end] for start, end in offsets])
        shift = offsets[0][0]
        found = self.splitter.text_of(self[shift : offsets[-1][1]])
        found.offsets = [(start - shift, end - shift) for start, end in offsets]
        return found


def text_under(text: TokenText, span: Sequence[float]) -> str:
    """From a span's first token to its last. Tokens that did not stand in this order are joined by a separator."""
    first = int(span[0])
    past = int(span[1])
    offsets = text.offsets
    if first == past:
        return ""
    if text.is_in_order and past <= len(offsets):
        return text[offsets[first][0] : offsets[past - 1][1]]
    return text.splitter.separator.join(text[slice(*offsets[i % len(offsets)])] for i in range(first, past))
