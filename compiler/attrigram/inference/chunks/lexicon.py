"""The probabilities of one level, from the counts of its chunks."""

from collections import Counter
from dataclasses import dataclass

from attrigram.inference.chunks.segmenting import Units


@dataclass(frozen=True)
class Lexicon:
    known: dict[Units, float]
    """The chunks that recur, commonest first."""
    new: float
    """The chance of a chunk that is spelled out instead."""
    goes_on: float
    """The chance of one more unit in such a chunk."""
    counts: Counter[Units]

    @classmethod
    def of(cls, sequences: Counter[Units]) -> "Lexicon":
        """Each chunk was new once, and that one use goes to the chunks that are still to come."""
        counts = Counter[Units]()
        for chunks, times in sequences.items():
            for chunk in chunks:
                counts[chunk] += times
        total = counts.total()
        ranked = sorted(counts, key=lambda chunk: (-counts[chunk], chunk))
        known = {chunk: (counts[chunk] - 1) / total for chunk in ranked if counts[chunk] > 1}
        return cls(known, len(counts) / total, chance_of_more(sum(map(len, counts)) - len(counts), len(counts)), counts)


def chance_of_more(continued: int, stopped: int) -> float:
    return (continued + 0.5) / (continued + stopped + 1)
