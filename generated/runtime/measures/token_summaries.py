# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""What a `reject` rule asks of all the tokens. Each has a form in plain Python for one pattern, and one for a table."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from ..core.values import Pattern, Symbol, Value
from ..flags import HAS_REGEXES
from ..numerics.arrays import Floats, np
from .folds import chosen_tokens, count_in_patterns, fold_of, tokens_having

if TYPE_CHECKING:
    from ..batch.table import Table
    from ..core.grammar import Grammar

_Brought = TypeVar("_Brought")


class TokenSummary(Protocol):
    @property
    def name(self) -> str:
        """The attribute that it reads, if any."""

    def of_pattern(self, grammar: Grammar, pattern: Pattern, /) -> Value: ...

    def of_table(self, grammar: Grammar, table: Table, /) -> Floats: ...


def _at_symbols(symbols: Sequence[Symbol], column: list[_Brought], of: Collection[str] | None) -> list[_Brought]:
    return column if of is None else [value for symbol, value in zip(symbols, column) if symbol in of]


def _folded(fold: str, numbers: Sequence[float]) -> float:
    if fold == "mean":
        return sum(numbers) / len(numbers)
    if fold == "std":
        means = [sum(numbers) / len(numbers)] * len(numbers)
        return math.dist(numbers, means) / math.sqrt(len(numbers))
    if fold == "sum":
        return sum(numbers)
    if fold in ("min", "max"):
        return min(numbers) if fold == "min" else max(numbers)
    return numbers[0 if fold == "first" else -1]


class TokenFold(NamedTuple):
    """`mean(x)` and its like."""

    fold: str
    name: str
    of: Sequence[str] | None = None
    default: float = math.nan

    def of_pattern(self, grammar: Grammar, pattern: Pattern) -> Value:
        size = grammar.columns[self.name]
        column = _at_symbols(pattern.symbols, pattern.values[self.name], self.of)
        values = [value for value in column if value is not None]
        if not values:
            empty = 0.0 if self.fold == "sum" else float(self.default)
            return [empty] * size if isinstance(size, int) else empty
        if isinstance(size, int):
            return [_folded(self.fold, element) for element in zip(*values)]
        return _folded(self.fold, values)

    def of_table(self, _grammar: Grammar, table: Table) -> Floats:
        return fold_of(table, self.fold, self.name, self.of, default=self.default)


class TokenCount(NamedTuple):
    """`count()`; or with a `name`, `missing(name)`, which counts only the tokens that lack that attribute."""

    name: str = ""
    of: Sequence[str] | None = None

    def of_pattern(self, _grammar: Grammar, pattern: Pattern) -> int:
        column = pattern.values[self.name] if self.name else [None] * len(pattern.symbols)
        return _at_symbols(pattern.symbols, column, self.of).count(None)

    def of_table(self, _grammar: Grammar, table: Table) -> Floats:
        chosen = chosen_tokens(table, self.of, None)
        return count_in_patterns(table, chosen & ~tokens_having(table, self.name) if self.name else chosen)


class UnknownCount(NamedTuple):
    """`unknown()`: the tokens whose symbol is neither `known` nor a terminal's; or whose id `name` is not `known`."""

    known: frozenset[object]
    name: str = ""

    def strangers(self, grammar: Grammar, pattern: Pattern) -> list[object]:
        if self.name:
            return [value for value in pattern.values[self.name] if value is not None and value not in self.known]
        unknown = self._unknown_among(grammar, set(pattern.symbols))
        return [symbol for symbol in pattern.symbols if symbol in unknown] if unknown else []

    def _unknown_among(self, grammar: Grammar, symbols: set[Symbol]) -> set[Symbol]:
        """A token without a symbol has none that is known."""
        unmatched = symbols.difference(grammar.matching) | symbols & {None}
        if HAS_REGEXES and grammar.regexes:
            unmatched = {symbol for symbol in unmatched if not grammar.regexes.found[symbol]}
        return unmatched.difference(self.known)

    def of_pattern(self, grammar: Grammar, pattern: Pattern) -> int:
        return len(self.strangers(grammar, pattern))

    def of_table(self, grammar: Grammar, table: Table) -> Floats:
        if self.name:
            column = table.columns[self.name]
            is_known = np.fromiter(map(self.known.__contains__, column), bool, len(column))
            return count_in_patterns(table, ~is_known & tokens_having(table, self.name))
        unknown = self._unknown_among(grammar, set(table.vocabulary))
        is_unknown = np.array([symbol in unknown for symbol in table.vocabulary], bool)
        return count_in_patterns(table, is_unknown.take(table.codes))
