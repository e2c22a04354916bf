# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What is known of each symbol that was seen lately."""

from collections.abc import Callable
from typing import TypeVar

from ..core.values import Symbol

_Fact = TypeVar("_Fact")
_MOST_SYMBOLS = 2**16
_MOST_CHARACTERS = 2**21


class SymbolMemo(dict[Symbol, _Fact]):
    """A symbol that it has costs no call of Python's. When it is full, it starts afresh."""

    def __init__(self, find: Callable[[Symbol], _Fact]) -> None:
        self.find = find
        self.characters = 0
        self.companions: list[Callable[[], None]] = []  # each clears another memo, which `find` writes to

    def __missing__(self, symbol: Symbol) -> _Fact:
        if len(self) >= _MOST_SYMBOLS or self.characters >= _MOST_CHARACTERS:
            for clear in (self.clear, *self.companions):
                clear()
            self.characters = 0
        self.characters += len(symbol or "")
        fact = self[symbol] = self.find(symbol)
        return fact
