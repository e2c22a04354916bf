# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""How far a stream has come in one grammar."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.values import Pattern
from ..numerics.closures import Weights

if TYPE_CHECKING:
    from .languages import Language


class Progress:
    """It never changes, so copies of a stream share it. `states` has one for each class's follower."""

    __slots__ = ("language", "states")

    def __init__(self, language: Language, states: list[object]) -> None:
        self.language = language
        self.states = states

    def after(self, token: Pattern) -> Progress:
        language = self.language
        steps = zip(language.followers, self.states, language.by_token(token))
        return Progress(language, [follower.step(state, logs) for follower, state, logs in steps])

    def ahead(self, k: int) -> Weights[str]:
        """Each read that can come next in a class, with the weight of the whole patterns that go on with it."""
        return self.language.followers[k].ahead(self.states[k])

    def score(self, k: int) -> float:
        """Of all the patterns that begin with what has been read."""
        follower = self.language.followers[k]
        return follower.semiring.summed(log + follower.unseen[read] for read, log in self.ahead(k).items())
