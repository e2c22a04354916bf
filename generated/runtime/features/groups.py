# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The named groups of the terminals that are regular expressions."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ..core.values import Kind, Symbol, Value
from ..flags import HAS_TIMES
from .times import named_seconds

if TYPE_CHECKING:
    from .pipeline import Features

_Group = tuple[str, int, Callable[[str], Value | None]]  # its name, its place among all, and what reads its text


class NamedGroups:
    """Each is a feature of some kind. Of the terminals that have the group, the first that matches sets it."""

    features: Features

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self.kinds = kinds

    @cached_property
    def _terminals(self) -> list[tuple[str, re.Pattern[str], list[_Group]]]:
        regexes = self.features.grammar.regexes
        assert regexes is not None
        self.regexes = regexes
        self.features.rows.companions += [regexes.found.clear, regexes.keys_of.clear]
        groups = [(name, place, self._reader(name)) for place, name in enumerate(self.kinds)]
        return [(t, each, [g for g in groups if g[0] in each.groupindex]) for t, each in regexes.expressions.items()]

    def _reader(self, name: str) -> Callable[[str], Value | None]:
        if HAS_TIMES and self.kinds[name] == "time":
            return partial(named_seconds, f"`{name}`")
        return self.features.id_spellings[name].spell if self.kinds[name] == "id" else partial(_group_number, name)

    def of_symbol(self, symbol: Symbol) -> list[Value | None]:
        """It also notes which expressions match, so that the engine need not run them again."""
        values: list[Value | None] = [None] * len(self.kinds)
        found: tuple[str, ...] = ()
        taken: list[_Group] = []
        for terminal, expression, groups in self._terminals if symbol is not None else ():
            match = expression.fullmatch(symbol or "")
            if match:
                for name, place, read in [each for each in groups if each not in taken] if taken else groups:
                    text = match[name]
                    values[place] = read(text) if text else None
                found += (terminal,)
                taken += groups
        if found:
            self.regexes.found[symbol] = found
            self.regexes.keys_of[symbol] = symbol if symbol in self.regexes else found
        return values


def _group_number(name: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if number - number or "_" in text:
        raise ValueError(f"`{name}` must be a number, not {text!r:.40}")
    return number
