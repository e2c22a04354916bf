"""A short text can stand for a great deal. What it stands for is counted before it is made, so a refusal is quick."""

from collections import Counter
from dataclasses import dataclass

from attrigram.diagnostics import Fault, Span

MAX_COPIES = 200_000
MAX_COPIED_PARTS = 4_000_000
MAX_FREE_NUMBERS = 1_000_000
MAX_SHARED_STATEMENTS = 3_000_000


@dataclass(frozen=True)
class Limit:
    most: int
    message: str
    fix: str


COPIES = Limit(MAX_COPIES, "the families and loops make more than {} copies", "make them smaller")
COPIED_PARTS = Limit(MAX_COPIED_PARTS, "the families and loops copy more than {} parts", "make them smaller")
FREE_NUMBERS = Limit(MAX_FREE_NUMBERS, "the densities have more than {} free numbers", "score fewer numbers")
SHARED_STATEMENTS = Limit(
    MAX_SHARED_STATEMENTS,
    "the classes take more than {} statements from `shared` and `class *`",
    "split the classes among several modules",
)


class Expansion:
    """For all the grammars of a module."""

    def __init__(self) -> None:
        self.spent = Counter[Limit]()

    def spend(self, limit: Limit, count: int, span: Span) -> None:
        if self.spent[limit] + count > limit.most:
            raise Fault("limit", limit.message.format(f"{limit.most:,}"), span, limit.fix)
        self.spent[limit] += count
