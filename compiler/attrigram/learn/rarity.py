"""Finds ids that only tell examples apart, such as account numbers, so that a fitted grammar does not hold them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from attrigram.learn.points import Ids, Key, Patterns
from attrigram_templates.runtime.numerics.arrays import Floats

_FEWEST = 5
"""Fewer values than this are more likely the kinds in a very small set of examples."""
_ONCE = 1.5
"""Counts are expectations, so they are whole numbers only to within rounding."""

LoneValues = dict[str, set[object]]
"""For each id of tokens, the values that only one example has, on however many of its tokens."""


def lone_values(examples: Iterable[tuple[Patterns, Floats]]) -> LoneValues:
    """Of some patterns with their weights. A symbol that one example repeats is what that example teaches."""
    counts: dict[str, Counter[object]] = {}
    for patterns, weights in examples:
        for name, column in patterns.tokens.columns.items():
            if isinstance(column, Ids) and name != "symbol" and column.keys:
                owners = np.repeat(np.arange(len(weights)), patterns.lengths)
                rows, codes = np.divmod(np.unique(owners * len(column.keys) + column.codes), len(column.keys))
                counts.setdefault(name, Counter()).update(_totals(Ids(column.keys, codes), weights[rows]))
    return {name: {value for value, count in own.items() if count < _ONCE} - {None} for name, own in counts.items()}


def is_lone(names: Sequence[str], key: Key, lone: LoneValues) -> bool:
    return any(value in lone.get(name, ()) for name, value in zip(names, key))


def values_seen_once(names: Sequence[str], columns: Iterable[tuple[Ids, Floats]], lone: LoneValues) -> frozenset[Key]:
    """Of the ids `names`, at some nodes with their weights. It is empty unless most of the values are seen once."""
    counts: Counter[Key] = Counter()
    for ids, weights in columns:
        counts.update(_totals(ids, weights))

    def is_once(key: Key) -> bool:
        return counts[key] < _ONCE or is_lone(names, key, lone)

    seen = [key for key, count in counts.items() if count > 0 and None not in key]
    once = frozenset(filter(is_once, seen))
    return once if len(once) >= _FEWEST and 2 * len(once) > len(seen) else frozenset()


def _totals(ids: Ids, weights: Floats) -> dict[Key, float]:
    return dict(zip(ids.keys, np.bincount(ids.codes, weights, len(ids.keys)).tolist()))
