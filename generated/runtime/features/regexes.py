# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Terminals that are regular expressions."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence

from ..core.values import Matched, Symbol
from .memo import SymbolMemo

NO_REGEX = ()  # the key of a symbol that no terminal names, and no expression matches


def regex_of(expression: str) -> re.Pattern[str]:
    return re.compile(expression)


class RegexMatching(dict[Symbol, list[str]]):
    """The terminals that match each symbol. It holds the named symbols, and `get` also knows all others.

    `besides` are the terminals that match whatever an expression does, such as those that are `any`.
    `keys_of` has what a deterministic engine's table knows a symbol by: itself, or the expressions that match it.
    """

    def __init__(self, named: Mapping[Symbol, list[str]], matched: Mapping[str, Matched]) -> None:
        self.expressions = {name: each for name, each in matched.items() if isinstance(each, re.Pattern)}
        self.besides = [name for name, each in matched.items() if each == "any" or isinstance(each, dict)]
        self.found = SymbolMemo(self._found)
        self.keys_of: SymbolMemo[Hashable] = SymbolMemo(lambda symbol: symbol if symbol in self else self.found[symbol])
        self._tests = [(name, each.fullmatch) for name, each in self.expressions.items()]
        super().__init__({symbol: [*names, *self._found(symbol)] for symbol, names in named.items()})

    def _found(self, symbol: Symbol) -> tuple[str, ...]:
        return tuple([name for name, test in self._tests if test(symbol)]) if isinstance(symbol, str) else NO_REGEX

    def get(self, symbol: Symbol, others: list[str] | None = None) -> list[str] | None:  # type: ignore[override]
        if symbol in self:
            return self[symbol]
        found = self.found[symbol]
        return [*found, *self.besides] if found else others

    def classes(self, overlaps: Sequence[tuple[str, ...]], others: list[str]) -> list[tuple[Hashable, list[str]]]:
        """Each key that a symbol may have by the expressions, with its terminals."""
        return [
            (NO_REGEX, others),
            *((names, [*names, *self.besides]) for names in [*zip(self.expressions), *overlaps]),
        ]

    def class_name(self, symbol: Symbol) -> str:
        """Such as `/number/`, for all the symbols that the same expressions match. Empty if none does."""
        return "/".join(["", *self.found[symbol], ""]) if self.found[symbol] else ""

    def terminals_of(self, key: str, others: list[str]) -> list[str]:
        """Of a key of a scan's background: a symbol, a `class_name`, or `<other>`."""
        names = key.split("/")[1:-1]
        if key not in self and names and key == "/".join(["", *names, ""]) and self.expressions.keys() >= set(names):
            return [*names, *self.besides]
        return others if key == "<other>" else self.get(key) or others
