# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A quick path from a text to its scores, for a grammar whose features all follow from the symbols."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..core.values import Pattern, Refusal
from ..engines.base import Engine, PlainScore
from .pipeline import SPELLED
from .text import SOURCE_TEXT, TokenText

_TextScorer = Callable[[object, Mapping[str, object]], PlainScore | None]


def text_scorer(engine: Engine) -> _TextScorer | None:
    """Like `Engine.score_plain`, it leaves whatever is doubtful to the careful path."""
    grammar = engine.grammar
    features = grammar.features
    if not features or not features.text or SPELLED not in features.lexical:
        return None
    if grammar.inputs or grammar.measured or features.order or features.steps or engine.best:
        return None
    splitter = features.text
    row_of = features.rows.__getitem__
    names = list(features.lexical)
    may_lack_symbols = features.symbol != "symbol"

    def score_text(symbols: object, values: Mapping[str, object]) -> PlainScore | None:
        text = values.get("text") if symbols is None else symbols
        if type(text) is not str:
            return None
        try:
            columns = dict(zip(names, zip(*map(row_of, splitter.tokens(text)))))
            pattern = Pattern(columns.pop(SPELLED), columns)
            if may_lack_symbols and None in pattern.symbols:
                return None
            source = pattern.values[SOURCE_TEXT] = TokenText(text)
            source.splitter = splitter
            scores, root, _ = engine.score(pattern)
        except (KeyError, ValueError, Refusal):  # the first for a text without tokens
            return None
        return pattern, scores, root

    return score_text
