"""A pattern that comes one token at a time."""

from __future__ import annotations

import math
from typing import Any

from .api import recognize
from .closures import _Weights
from .features import _LANGUAGES, _PRIORS, CLASSES, SYMBOLS
from .languages import _OTHER, _Language
from .results import Result
from .values import _ZERO, _log_sum


def stream(**givens: Any) -> Stream:
    """Starts a pattern whose tokens come one at a time. Raises ValueError if a given is malformed."""
    return Stream(givens)


class Stream:
    """The tokens so far. In a module with a `cyclic` grammar, the scores and what may come next are None."""

    def __init__(self, givens: dict[str, Any], tokens: Any = ()) -> None:
        self._givens, self._tokens, self._starts = dict[str, Any](), list[Any](), list[float]()
        for language in _LANGUAGES:
            pattern = language.read(givens | {"symbols": []})
            self._givens |= {n: pattern[1][n] for n in givens if n in getattr(language.grammar, "givens", ())}
            self._starts += language.at_start(language.grammar, pattern, language.on_givens)
        self._followed = [] if any(language.is_cyclic for language in _LANGUAGES) else _LANGUAGES
        self._followers = [follower for language in self._followed for follower in language.followers]
        self._states = [follower.first for follower in self._followers]
        for symbol, values in tokens:
            self.push(symbol, **values)

    def push(self, /, symbol: Any = None, **attributes: Any) -> Stream:
        """Adds a token. A malformed one raises ValueError, and leaves the stream as it was."""
        record = {name: [value] for name, value in attributes.items()} | self._givens | {"symbols": [symbol]}
        try:
            tokens = [language.read(record) for language in _LANGUAGES]
        except ValueError as error:
            raise ValueError(str(error).replace("token 1:", f"token {len(self) + 1}:", 1)) from None
        weights = [logs for language, token in zip(self._followed, tokens) for logs in language.by_token(token)]
        self._states = [each.step(state, logs) for each, state, logs in zip(self._followers, self._states, weights)]
        values = ((name, token[1][name][0]) for each, token in zip(_LANGUAGES, tokens) for name in each.grammar.columns)
        self._tokens.append((tokens[0][0][0], {name: value for name, value in values if value is not None}))
        return self

    def result(self) -> Result:
        """What `recognize` says if the pattern ends here. The stream can still go on."""
        names = {name for _, values in self._tokens for name in values}
        columns = {name: [values.get(name) for _, values in self._tokens] for name in names}
        return recognize([symbol for symbol, _ in self._tokens], **self._givens, **columns)

    @property
    def log_likelihood(self) -> dict[str, float | None] | None:
        """ln p(a pattern begins with these tokens | class); None for zero."""
        return {name: log if log > _ZERO else None for name, log in zip(CLASSES, self._scores())} or None

    @property
    def posterior(self) -> dict[str, float] | None:
        total = _log_sum(logs := [score + prior for score, (_, prior) in zip(self._scores(), _PRIORS)])
        return {name: math.exp(log - total) if log > _ZERO else 0.0 for name, log in zip(CLASSES, logs)} or None

    @property
    def next_symbols(self) -> tuple[str, ...] | None:
        """The symbols that may come next, and last "<other>" if one that is not in SYMBOLS may."""
        ahead = self._ahead()
        found = (s for s in (*SYMBOLS, _OTHER) if any(reads.keys() & each.by_symbol(s)[k] for each, k, reads in ahead))
        return tuple(found) if self._followed else None

    @property
    def can_end(self) -> bool | None:
        return any("$" in reads for _, _, reads in self._ahead()) if self._followed else None

    def _scores(self) -> list[float]:
        return [start + each.weight(state) for start, each, state in zip(self._starts, self._followers, self._states)]

    def _ahead(self) -> list[tuple[_Language, int, _Weights]]:
        """The reads that can come next, in each class that can still win."""
        classes = ((each, k, each.first + k) for each in self._followed for k in range(len(each.priors)))
        possible = [(each, k, i) for each, k, i in classes if each.priors[k] + self._starts[i] > _ZERO]
        return [(each, k, self._followers[i].ahead(self._states[i])) for each, k, i in possible]

    def copy(self) -> Stream:
        other = Stream(self._givens)
        other._tokens, other._states = self._tokens.copy(), self._states
        return other

    def __len__(self) -> int:
        return len(self._tokens)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stream, (self._givens, self._tokens)
