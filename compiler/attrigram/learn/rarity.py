"""Finds ids that only tell examples apart, such as account numbers, so that a fitted grammar does not hold them."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from attrigram.learn.points import Ids, Key
from attrigram_templates.runtime.numerics.arrays import Floats

_FEWEST = 5
"""Fewer values than this are more likely the kinds in a very small set of examples."""
_ONCE = 1.5
"""Counts are expectations, so they are whole numbers only to within rounding."""


def values_seen_once(columns: Iterable[tuple[Ids, Floats]]) -> frozenset[Key]:
    """Of some ids with their weights. It is empty unless most of the values are seen once."""
    counts: Counter[Key] = Counter()
    for ids, weights in columns:
        counts.update(dict(zip(ids.keys, np.bincount(ids.codes, weights, len(ids.keys)).tolist())))
    seen = [key for key, count in counts.items() if count > 0 and None not in key]
    once = frozenset(key for key in seen if counts[key] < _ONCE)
    return once if len(once) >= _FEWEST and 2 * len(once) > len(seen) else frozenset()
