# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A pattern that comes one token at a time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Generic

from ..core.decision import posteriors_of
from ..core.results import AttributesT, Result
from ..core.values import LOG_ZERO, Record, Symbol, Value
from ..flags import HAS_FEATURES
from ..numerics.closures import Weights
from .languages import OTHER_SYMBOL, Language
from .progress import Progress

if TYPE_CHECKING:
    from ..core.model import Model

_StreamToken = tuple[Symbol, dict[str, Value]]


class Stream(Generic[AttributesT]):
    """The tokens so far. In a module with a `cyclic` grammar, the scores and what may come next are None."""

    def __init__(self, model: Model[AttributesT], givens: Record, tokens: Iterable[_StreamToken] = ()) -> None:
        self._model = model
        self._givens: dict[str, object] = {}
        self._tokens: list[_StreamToken] = []
        self._starts: list[float] = []
        self._progress: list[Progress] = []  # for each grammar
        is_followed = not any(language.is_cyclic for language in model.languages)
        for language in model.languages:
            pattern = language.read({**givens, "symbols": []})
            self._givens |= {name: pattern.values[name] for name in givens if name in language.grammar.givens}
            self._starts += language.at_start(language.grammar, pattern, language.on_givens)
            if is_followed:
                self._progress.append(language.start(pattern))
        if HAS_FEATURES:
            from ..features.streams import FeatureWindow

            self._windows = [FeatureWindow(each.features) if each.features else None for each in model.grammars]
        for symbol, values in tokens:
            self.push(symbol, **values)

    def push(self, /, symbol: object = None, **attributes: object) -> Stream[AttributesT]:
        """Adds a token. A malformed one raises ValueError, and leaves the stream as it was."""
        languages = self._model.languages
        record = {**self._givens, "symbols": [symbol]}
        for name, value in attributes.items():
            record.setdefault(name, [value])
        kept: dict[str, Value] = {}
        try:
            tokens = brought = [language.read(record) for language in languages]
            if HAS_FEATURES and any(self._windows):
                tokens = [w.token(self._tokens, each, kept) if w else each for w, each in zip(self._windows, brought)]
        except ValueError as error:
            raise ValueError(str(error).replace("token 1:", f"token {len(self) + 1}:", 1)) from None
        self._progress = [progress.after(token) for progress, token in zip(self._progress, tokens)]
        for language, token in zip(languages, brought):
            for name in language.grammar.brought_columns:
                if token.values[name][0] is not None:
                    kept[name] = token.values[name][0]
        self._tokens.append((brought[0].symbols[0], kept))
        return self

    def result(self) -> Result[AttributesT]:
        """What `recognize` says if the pattern ends here. The stream can still go on."""
        names = {name for _, values in self._tokens for name in values}
        columns = {name: [values.get(name) for _, values in self._tokens] for name in names}
        return self._model.recognize([symbol for symbol, _ in self._tokens], **self._givens, **columns)

    @property
    def log_likelihood(self) -> dict[str, float | None] | None:
        """ln p(a pattern begins with these tokens | class); None for zero."""
        return {name: log if log > LOG_ZERO else None for name, log in zip(self._model.classes, self._scores())} or None

    @property
    def posterior(self) -> dict[str, float] | None:
        if not self._progress:
            return None
        return dict(zip(self._model.classes, posteriors_of(self._scores(), self._model.priors)))

    @property
    def next_symbols(self) -> tuple[str, ...] | None:
        """The symbols that may come next, and last "<other>" if one that is not in SYMBOLS may."""
        ahead = self._ahead()
        found = (
            s
            for s in (*self._model.symbols, OTHER_SYMBOL)
            if any(reads.keys() & each.by_symbol(s)[k] for each, k, reads in ahead)
        )
        return tuple(found) if self._progress else None

    @property
    def can_end(self) -> bool | None:
        return any("$" in reads for _, _, reads in self._ahead()) if self._progress else None

    def _scores(self) -> list[float]:
        return [self._starts[i] + progress.score(k) for i, (progress, k) in enumerate(self._classes())]

    def _classes(self) -> list[tuple[Progress, int]]:
        return [(progress, k) for progress in self._progress for k in range(len(progress.states))]

    def _ahead(self) -> list[tuple[Language, int, Weights[str]]]:
        """The reads that can come next, in each class that can still win."""
        classes = zip(self._starts, self._classes())
        possible = [(each, k) for start, (each, k) in classes if each.language.priors[k] + start > LOG_ZERO]
        return [(each.language, k, each.ahead(k)) for each, k in possible]

    def copy(self) -> Stream[AttributesT]:
        other = Stream(self._model, self._givens)
        other._tokens = self._tokens.copy()
        other._progress = self._progress
        return other

    def __len__(self) -> int:
        return len(self._tokens)

    def __reduce__(self) -> tuple[object, ...]:
        return Stream, (self._model, self._givens, self._tokens)
