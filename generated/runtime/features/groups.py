# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The named groups of the terminals that are regular expressions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..core.values import Kind, Symbol, Value
from ..flags import HAS_TIMES
from .text_functions import number_of
from .times import named_seconds

if TYPE_CHECKING:
    from .pipeline import Features


class NamedGroups:
    """Each is a feature of some kind. Of the terminals that have the group, the first that matches sets it."""

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self.kinds = kinds

    def of_symbol(self, features: Features, symbol: Symbol) -> dict[str, Value | None]:
        found: dict[str, Value | None] = dict.fromkeys(self.kinds)
        regexes = features.grammar.regexes
        assert regexes is not None
        for terminal in reversed(regexes.found[symbol]):
            expression = regexes.expressions[terminal]
            match = expression.groupindex and expression.fullmatch(symbol or "")
            for name, text in match.groupdict().items() if match else ():
                found[name] = self._value(features, name, text) if text else None
        return found

    def _value(self, features: Features, name: str, text: str) -> Value | None:
        kind = self.kinds[name]
        if kind == "id":
            return features.id_spellings[name].spell(text)
        if HAS_TIMES and kind == "time":
            return named_seconds(f"`{name}`", text)
        try:
            number = number_of(text)
        except ValueError:
            raise ValueError(f"`{name}` must be a number, not {text!r:.40}") from None
        return number if number - number == 0 else None
