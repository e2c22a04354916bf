# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The noisy channel of an `errors` block."""

import re
from collections.abc import Mapping, Sequence

from .values import Matched, Symbol, log_of, named_in


class EditRates:
    """One class's probabilities of edits."""

    def __init__(self, rates: dict[str, float], terminals: Mapping[str, tuple[Matched, object]]) -> None:
        self.rates = rates
        self.matched = {name: symbols for name, (symbols, _) in terminals.items()}
        named = [symbol for symbols in self.matched.values() for symbol in named_in(symbols)]
        self.alphabet: list[str | None] = list(dict.fromkeys(named))
        self.limit = rates.get("limit")
        self.close = 1 - sum(map(self.insert, self.alphabet or [None]))
        self.keep = {name: 1 - self.delete(name) - self._substituted(name) for name in terminals}

    def insert(self, symbol: Symbol) -> float:
        return self.rates.get(f"insert {symbol}", self.rates.get("insert", 0) / max(len(self.alphabet), 1))

    def delete(self, terminal: str) -> float:
        return self.rates.get(f"delete {terminal}", self.rates.get("delete", 0))

    def substitute(self, terminal: str, symbol: Symbol) -> float:
        """For a symbol that the terminal does not match."""
        if not (choices := self._choices(terminal)):
            return 0
        share = self.rates.get(f"substitute {terminal}", self.rates.get("substitute", 0)) / choices
        return self.rates.get(f"substitute {terminal} as {symbol}", share)

    def _choices(self, terminal: str) -> int:
        matched = self.matched[terminal]
        if isinstance(matched, re.Pattern):
            return sum(not matched.fullmatch(symbol or "") for symbol in self.alphabet)
        if isinstance(matched, dict):
            return len(matched["not"])
        return 0 if matched == "any" else len(self.alphabet) - (0 if matched == "else" else len(matched))

    def _substituted(self, terminal: str) -> float:
        share = self.substitute(terminal, None)
        prefix = f"substitute {terminal} as "
        overrides = [rate for key, rate in self.rates.items() if key.startswith(prefix)]
        return share * (self._choices(terminal) - len(overrides)) + sum(overrides)


class Channels:
    """The log weights of edits, in each class."""

    def __init__(self, blocks: Sequence[dict[str, float]], terminals: Mapping[str, tuple[Matched, object]]) -> None:
        self.each = [EditRates(rates, terminals) for rates in blocks]
        self.close = [log_of(channel.close) for channel in self.each]
        self.allowed = {key.split()[0] for rates in blocks for key, rate in rates.items() if rate and key != "limit"}
        limits = [int(channel.limit) for channel in self.each if channel.limit is not None]
        self.is_bounded = all(channel.limit is not None or not channel.rates for channel in self.each)
        # Edits are counted up to here. Where some class has no limit, this also stands for any larger count.
        self.most = max(limits, default=0) if self.is_bounded else max(limits, default=-1) + 1

    def logs(self, edit: str, terminal: str, symbol: Symbol) -> list[float]:
        """For `insert`, or for what happens to a terminal together with the closing of the gap before it."""
        if edit == "insert":
            return [log_of(channel.insert(symbol)) for channel in self.each]
        if edit == "substitute":
            rates = [channel.substitute(terminal, symbol) for channel in self.each]
        else:
            rates = [channel.delete(terminal) if edit == "delete" else channel.keep[terminal] for channel in self.each]
        return [close + log_of(rate) for close, rate in zip(self.close, rates)]

    def ending(self, edits: int) -> list[float]:
        """The closing of the last gap, in the classes that allow so many edits."""
        return [log_of(each.close if each.limit is None or edits <= each.limit else 0) for each in self.each]
