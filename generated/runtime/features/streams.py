# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The features of a stream's tokens, which can only look back."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ..core.values import Pattern, Symbol, Value
from ..flags import HAS_TIMES
from .pipeline import Features
from .times import iso_text

StreamToken = tuple[Symbol, Mapping[str, Value]]  # as it came


class FeatureWindow:
    """Works out a token's features from the first token, and the few before it."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.latest = f"latest time of {features.grammar.name}"  # under which a token keeps that, for the next one
        reach: dict[str, int] = {}
        for step in (*features.first, *features.steps):
            if step.ahead:
                raise ValueError(f"a stream cannot work out `{step.name}`, which looks at later tokens")
            reach[step.name] = step.back + max((reach.get(key, 0) for key in step.reads), default=0)
        self.size = max(reach.values(), default=0)

    def token(self, earlier: Sequence[StreamToken], brought: Pattern, kept: dict[str, Value]) -> Pattern:
        """A pattern of the new token alone. `kept` gets what the stream has to remember of it."""
        features = self.features
        recent = [*earlier[:1], *earlier[max(len(earlier) - self.size, 1) :]]
        values = dict(brought.values)
        for name in features.inputs:
            values[name] = [token.get(name) for _, token in recent] + values[name]
        window = Pattern([*(symbol for symbol, _ in recent), *brought.symbols], values)
        try:
            symbols, values = features.worked_out(window, sorts=False)
        except ValueError as error:
            raise ValueError(f"token 1:{str(error).partition(':')[2]}") from None
        if HAS_TIMES and features.order:
            latest = earlier[-1][1][self.latest] if earlier else -math.inf
            now = values[features.order][-1]
            if now is not None and now < latest:
                times = f"`{features.order}` is {iso_text(now)}, before {iso_text(latest)}"
                raise ValueError(f"token 1: {times}, and a stream needs its tokens in the order of time")
            kept[self.latest] = latest if now is None else now
        names = [*features.inputs, *features.grammar.columns]
        token = Pattern(symbols[-1:], values | {name: values[name][-1:] for name in names})
        features.check(token)
        return token
