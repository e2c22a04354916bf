"""The methods of inference by name. One is imported only when it runs, so that the command line can list them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attrigram.inference.outcome import Inferred
    from attrigram.learn.training import Progress

MAX_LEVELS = 5


@dataclass(frozen=True)
class Options:
    levels: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.levels, int) or not 1 <= self.levels <= MAX_LEVELS:
            raise ValueError(f"`levels` must be a whole number from 1 to {MAX_LEVELS}")


Method = Callable[[Sequence[Any], Options, "Progress"], "Inferred"]
"""A ValueError among the records stands for one that could not be read."""


def _chunks(records: Sequence[Any], options: Options, progress: "Progress") -> "Inferred":
    from attrigram.inference.chunks.hierarchy import infer_chunks

    return infer_chunks(records, options.levels, progress)


def _states(records: Sequence[Any], options: Options, progress: "Progress") -> "Inferred":
    from attrigram.inference.states.method import infer_states

    return infer_states(records, options.seed, progress)


METHODS: dict[str, Method] = {"chunks": _chunks, "states": _states}


def method_named(name: str | None) -> Method:
    if name not in METHODS:
        fault = "no method is given" if name is None else f"there is no method {name!r}"
        raise ValueError(f"{fault}; `chunks` finds words in sequences of symbols, and `states` an automaton")
    return METHODS[name]
