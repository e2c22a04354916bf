"""Facts about a lowered grammar that several engines ask for. Each is computed once."""

from functools import cached_property

from attrigram.automata.overlaps import MAX_OVERLAPS, overlaps
from attrigram.core.chains import count_links
from attrigram.core.cycles import cycles
from attrigram.core.liveness import root_reads
from attrigram.model.grammar import Grammar


class Unsuited(Exception):
    """Why an engine cannot run a grammar."""


class Analysis:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar

    def shown(self, name: str) -> str:
        """A rule in the author's words."""
        rule = self.grammar.rules[name]
        return f"`{name if rule.spelling else ' '.join(rule.span.text.split())}`"

    def quoted(self, symbols: list[str]) -> str:
        """A string of symbols for a message."""
        words = symbols if len(symbols) <= 40 else [*symbols[:20], "...", *symbols[-19:]]
        return f"`{' '.join(words)}`" if words else "the empty pattern"

    def require_one_alignment(self) -> None:
        if self.grammar.channels:
            raise Unsuited("`errors` gives a pattern many alignments")
        if self.grammar.cyclic:
            raise Unsuited("`cyclic` gives a pattern many rotations")
        if self.grammar.input and self.grammar.input.wanted & {"points", "raw"}:
            raise Unsuited("`points` and `raw` are measured on a finished derivation")

    def require_few_links(self, most: int) -> None:
        """For an engine whose tables would have a row for each count of a bounded repeat."""
        if count_links(self.grammar) > most:
            raise Unsuited(
                f"the bounds of its repeats add up to more than {most}" if most else "it has a bounded repeat"
            )

    @cached_property
    def symbol_classes(self) -> dict[str, tuple[str, ...]]:
        """One symbol for each set of terminals that match a token together."""
        terminals = self.grammar.terminals.values()
        anything = [terminal.name for terminal in terminals if terminal.wildcard == "any"]
        matching: dict[str, list[str]] = {}
        for terminal in terminals:
            for symbol in terminal.symbols:
                matching.setdefault(symbol, []).append(terminal.name)
        found = {(*names, *anything): symbol for symbol, names in reversed(matching.items())}
        classes = {symbol: names for names, symbol in reversed(found.items())}
        others = tuple(terminal.name for terminal in terminals if terminal.wildcard in ("any", "else"))
        classes |= self._regex_classes()
        return classes | ({"<other>" if classes else "<token>": others} if others else {})

    def _regex_classes(self) -> dict[str, tuple[str, ...]]:
        regexes = self.grammar.regexes
        together = overlaps(regexes)
        if together is None:
            raise Unsuited(f"its regular expressions may match one symbol in more than {MAX_OVERLAPS} combinations")
        besides = [name for name, each in self.grammar.terminals.items() if each.wildcard == "any" or each.excluded]
        return {f"<{'&'.join(names)}>": (*names, *besides) for names in [*zip(regexes), *together]}

    @cached_property
    def symbols_of(self) -> dict[str, list[str]]:
        """The keys of `symbol_classes` that each terminal matches. `$` is the end of the pattern."""
        found = {"$": ["<the end>"]}
        for symbol, terminals in self.symbol_classes.items():
            for terminal in terminals:
                found.setdefault(terminal, []).append(symbol)
        return found

    @cached_property
    def nonlocal_factor(self) -> str:
        """A guard or density that reads more than one token or the givens, if there is one."""
        grammar = self.grammar
        for alternative in grammar.alternatives:
            if alternative.guards:
                return f"the guard `{alternative.guards[0]}` reads attributes of a derivation"
        derived = set(root_reads(grammar))
        for name, site in grammar.sites.items():
            if site.owner in grammar.rules or (not site.owner and derived.intersection(site.reads)):
                return f"the density on `{name}` reads attributes of a derivation"
        return ""

    @cached_property
    def cycle(self) -> str:
        """A rule that derives itself without reading a token, if there is one."""
        found = cycles(self.grammar)
        return f"{self.shown(found[0][0][0].rule)} can derive itself without reading a token" if found else ""
