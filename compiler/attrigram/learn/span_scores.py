"""How well the found parts match the true ones: precision, recall and F1, and the errors of the ends."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from attrigram.learn.annotations import Marked

Spans = Iterable[tuple[int, int, str]]


class Pair(NamedTuple):
    true: Marked
    found: Marked

    @property
    def distance(self) -> int:
        """Of the end that is further off."""
        return max(abs(self.found.start - self.true.start), abs(self.found.end - self.true.end))


def paired(true: Spans, found: Spans, tolerance: int = 0) -> list[Pair]:
    """One to one, the closest first: spans of one label that overlap, or are no further apart than the tolerance."""
    free_true = {Marked(*span) for span in true}
    free_found = {Marked(*span) for span in found}
    pairs = [Pair(span, span) for span in free_true & free_found]
    free_true, free_found = free_true - free_found, free_found - free_true
    for pair in sorted(_candidates(free_true, sorted(free_found), tolerance), key=lambda it: (it.distance, it)):
        if pair.true in free_true and pair.found in free_found:
            free_true.remove(pair.true)
            free_found.remove(pair.found)
            pairs.append(pair)
    return sorted(pairs)


def _candidates(true: Iterable[Marked], found: Sequence[Marked], tolerance: int) -> Iterable[Pair]:
    starts = [span.start for span in found]
    longest = max((span.end - span.start for span in found), default=0)
    for span in true:
        low = bisect_left(starts, span.start - longest - tolerance)
        for other in found[low : bisect_right(starts, span.end + tolerance)]:
            pair = Pair(span, other)
            overlaps = other.start < span.end and span.start < other.end
            if other.label == span.label and (overlaps or pair.distance <= tolerance):
                yield pair


@dataclass
class Tally:
    true: int = 0
    found: int = 0
    right: int = 0
    start_errors: list[int] = field(default_factory=list)
    """Found less true, for each pair, right or not."""
    end_errors: list[int] = field(default_factory=list)

    @property
    def precision(self) -> float | None:
        return self.right / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.right / self.true if self.true else None

    @property
    def f1(self) -> float | None:
        return 2 * self.right / (self.true + self.found) if self.true + self.found else None

    def merge(self, other: "Tally") -> None:
        self.true += other.true
        self.found += other.found
        self.right += other.right
        self.start_errors += other.start_errors
        self.end_errors += other.end_errors


@dataclass
class SpanScores:
    tolerance: int = 0
    """How many units each end of a span that counts as right may be off."""
    labels: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    records: int = 0
    right_records: int = 0

    def add(self, true: Spans, found: Spans, is_partial: bool = False) -> bool:
        """Says whether the record is wholly right. A partial one judges only the found spans that it has pairs for."""
        true = set(true)
        found = set(found)
        pairs = paired(true, found, self.tolerance)
        if is_partial:
            found = {pair.found for pair in pairs}
        for _, _, label in true:
            self.labels[label].true += 1
        for _, _, label in found:
            self.labels[label].found += 1
        for pair in pairs:
            tally = self.labels[pair.true.label]
            tally.right += pair.distance <= self.tolerance
            tally.start_errors.append(pair.found.start - pair.true.start)
            tally.end_errors.append(pair.found.end - pair.true.end)
        is_right = len(true) == len(found) == sum(pair.distance <= self.tolerance for pair in pairs)
        self.records += 1
        self.right_records += is_right
        return is_right

    def merge(self, other: "SpanScores") -> None:
        for label, tally in other.labels.items():
            self.labels[label].merge(tally)
        self.records += other.records
        self.right_records += other.right_records

    @property
    def overall(self) -> Tally:
        """The micro-average."""
        total = Tally()
        for tally in self.labels.values():
            total.merge(tally)
        return total

    @property
    def wholly_right(self) -> float | None:
        return self.right_records / self.records if self.records else None
