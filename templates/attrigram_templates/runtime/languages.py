"""What streams and scans know about one grammar of the module. Its tables are made on first use."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

from .channel import _INSERTED
from .closures import _Weights
from .derivations import _givens, _token_factors, _total
from .features import _ERRORS, _GIVENS, _MEASURED, _NESTED, _PRIORS, _REGULAR, _TOKEN_SITES, SYMBOLS
from .followers import _Follower, _Machine
from .grammar import _Grammar
from .measures import _Measured
from .predictors import _Predictor
from .records import _read
from .values import _ZERO, _Pattern

_OTHER = "<other>"  # stands for every symbol that no grammar names


class _Language:
    """`remake` builds the engine anew, and `first` is the index in CLASSES of its first class.

    `table` is the automaton of a regular grammar whose engine has none. `on_givens` are the densities that read only
    givens. A grammar is `local` if those and the densities on terminals are all its factors.
    """

    def __init__(self, engine: Any, remake: Callable[[], Any], first: int = 0, **facts: Any) -> None:
        self.name: str = type(engine).__name__[1:].lower()
        self.engine, self.grammar, self.remake, self.first = engine, engine.grammar, remake, first
        self.table, self.on_givens = facts.get("table", ""), facts.get("on_givens", ())
        self.is_local, self.is_cyclic = facts.get("local", False), getattr(engine.grammar, "is_cyclic", False)
        self.priors = [prior for _, prior in _PRIORS[first : first + len(engine.grammar.statistics)]]
        self.named, self.by_symbol = {*SYMBOLS, None}, cache(self._by_symbol)

    @cached_property
    def followers(self) -> Sequence[_Follower]:
        found: list[_Follower] = []
        if _REGULAR:
            rows = [(*row[:3], row[3:]) for row in map(str.split, self.table.split("\n")) if row]
            edges = getattr(self.engine, "edges", rows)
            found = [_Machine(self.grammar, k, edges) for k in range(len(self.priors)) if edges]
        if _NESTED:
            found = found or [_Predictor(self.grammar, k) for k in range(len(self.priors))]
        return found

    def _by_symbol(self, symbol: Any) -> list[_Weights]:
        """For each class, the reads that can take a token, weighed by its symbol alone."""
        grammar, size = self.grammar, len(self.priors)
        reads = {name: [0.0] * size for name in grammar.matching.get(symbol, grammar.others)}
        if _ERRORS:
            reads = {name: grammar.channels.logs("", name, symbol) for name in reads}
        if _TOKEN_SITES:
            for name, site in grammar.sites.items():
                if site.owner in reads and site.attributes == ["symbol"] and not site.when:
                    grammar.weigh(reads[site.owner], name, None, {"symbol": float("nan") if symbol is None else symbol})
        if _ERRORS:
            others = [name for name in grammar.terminals if name not in reads]
            reads |= {f"substitute {name}": grammar.channels.logs("substitute", name, symbol) for name in others}
            reads[_INSERTED] = grammar.channels.logs("insert", "", symbol)
        return [{read: logs[k] for read, logs in reads.items() if logs[k] > _ZERO} for k in range(size)]

    def by_token(self, token: _Pattern) -> list[_Weights]:
        """The same with all the densities, for a pattern of one token."""
        found = self.by_symbol(token[0][0] if token[0][0] in self.named else _OTHER)
        if (_TOKEN_SITES or _ERRORS) and self.grammar.columns:
            reads = {read for logs in found for read in logs}
            full = {read: _total(self.grammar, _token_factors(self.grammar, token, read, 0)) for read in reads}
            return [{read: full[read][k] for read in logs} for k, logs in enumerate(found)]
        return found

    def read(self, record: dict[str, Any]) -> _Pattern:
        """Checks a part of a pattern, of which no measures are taken."""
        if _MEASURED:
            record = record | dict.fromkeys(self.grammar.measured, float("nan")) | {"givens()": _Measured()}
        return _read(self.grammar, record)

    def at_start(self, grammar: _Grammar, pattern: _Pattern, sites: Sequence[str]) -> list[float]:
        """Some of the densities that are known before the first token."""
        logs = [0.0] * len(self.priors)
        if _GIVENS:
            for name in sites:
                grammar.weigh(logs, name, _givens(grammar, pattern, "{}"), _givens(grammar, pattern, "{}", False))
        return [log if log > _ZERO else _ZERO for log in logs]
