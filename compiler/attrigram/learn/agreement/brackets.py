"""What marked parts mean for any span of tokens. The parts of one annotation do not cross."""

from bisect import bisect_left
from collections.abc import Iterable

from attrigram.learn.annotations import Annotation
from attrigram_templates.runtime.parts.places import Place

NO_LABELS = frozenset[str]()


def agrees(annotation: Annotation, places: Iterable[Place]) -> bool:
    """Whether a derivation with these parts does."""
    found = set(places)
    return found.issuperset(annotation.places) if annotation.is_partial else found == set(annotation.places)


class Brackets:
    """A cyclic pattern is written twice, as the parser does it, and so are its parts."""

    def __init__(self, annotation: Annotation, size: int, is_cyclic: bool = False) -> None:
        shifts = [0, size] if is_cyclic else [0]
        places = {(first + shift, past + shift, label) for first, past, label in annotation.places for shift in shifts}
        self.places = sorted(places, key=lambda place: (place[0], -place[1]))
        self.labels: dict[tuple[int, int], frozenset[str]] = {}
        boundaries = (3 if is_cyclic else 1) * size + 1
        self.least_start = [0] * boundaries
        """Of a span that ends at each boundary and crosses no part."""
        self.most_end = [boundaries] * boundaries
        """Of one that starts there."""
        for first, past, label in self.places:
            self.labels[first, past] = self.at(first, past) | {label}
            self.least_start[first + 1 : past] = [first] * (past - first - 1)
            self.most_end[first + 1 : past] = [past] * (past - first - 1)
        self._firsts = [first for first, _, _ in self.places]

    def at(self, start: int, end: int) -> frozenset[str]:
        return self.labels.get((start, end), NO_LABELS)

    def is_crossed(self, start: int, end: int) -> bool:
        return start < self.least_start[end] or end > self.most_end[start]

    def inside(self, start: int, end: int) -> int:
        """How many parts lie within a span that crosses none, and are smaller than it."""
        first = bisect_left(self._firsts, start)
        past = bisect_left(self._firsts, end)
        while first < past and self.places[first][0] == start and self.places[first][1] >= end:
            first += 1
        return past - first
