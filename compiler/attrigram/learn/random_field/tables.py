"""Sparse tables: a weight for each value that a terminal has in the examples, and one for all other values."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from attrigram.learn.categoricals import Categorical, in_order
from attrigram.learn.laws import Law
from attrigram.learn.parameters import OWN
from attrigram.learn.points import Key, Points, mass
from attrigram.learn.random_field.variables import Counts, Variables, tally_of
from attrigram.learn.rarity import LoneValues, is_lone
from attrigram_templates.runtime.numerics.arrays import Floats, Integers

_FEWEST_USES = 0.3
"""Expected, of a value in one table. Hidden states share a token's use."""
_TWICE = 1.5
_STIFFNESS = 0.2
_LEAST_WEIGHT = 0.02
"""An entry whose log is nearer than this to that of `other` is not worth its line."""


class TableVariables(Variables):
    """The log of each entry over `other`; and last, with free weights, the log of `other` itself."""

    def __init__(self, law: Law, part: Categorical, uses: dict[Key, float], values: int, counts: Counts) -> None:
        """`uses` has the entries, and `values` is how many there are that the table might list."""
        self.law = law
        self.part = part
        self.keys = list(uses)
        self.unlisted = max(values - len(uses), 0) + 1
        self.uses = np.array([*uses.values(), mass(law.sample_in(counts))])
        self.stiffness = np.full(len(self.uses), _STIFFNESS)
        self.is_on_every_token = law.site.owner in law.grammar.terminals and not law.site.condition
        self.is_on_every_token &= all(points.is_plain for points, _ in law.sample_in(counts))
        self.is_unnormalised = False
        self._index = {key: i for i, key in enumerate(self.keys)}
        self._entries: dict[Points, Integers] = {}
        self.set(np.zeros(len(self.uses)))

    def set(self, values: Floats) -> None:
        self.weights = np.append(values[:-1], 0.0)
        total = np.log(np.exp(values[:-1]).sum() + self.unlisted)
        # At 0, each table adds up to about 1, whatever its size.
        self.shift = values[-1] - np.log(len(self.keys) + self.unlisted) if self.is_unnormalised else -total
        self.log_total = float(total + self.shift)

    def _entries_at(self, points: Points) -> Integers:
        if points not in self._entries:
            places = [self._index.get(key, len(self.keys)) for key in points.keys.keys]
            self._entries[points] = np.array(places, np.intp)[points.keys.codes]
        return self._entries[points]

    def logs(self, points: Points) -> Floats:
        logs: Floats = (self.law.power * (self.weights + self.shift)).take(self._entries_at(points))
        return logs if points.is_plain else np.where(points.active, logs, np.where(points.barred, -np.inf, 0.0))

    def gradient(self, counts: Counts) -> Floats:
        found = np.zeros(len(self.weights))
        for points, weights in self.law.sample_in(counts):
            found += np.bincount(self._entries_at(points), weights, len(found))
        found[-1] = found.sum()
        if not self.is_unnormalised:
            found -= found[-1] * np.append(np.exp(self.weights[:-1] + self.shift), 1.0)
        return self.law.power * found

    def write(self) -> None:
        """Gives the law these weights over their total."""
        shares = np.exp(self.weights + self.shift - self.log_total)
        if self.part.is_open:
            kept = np.flatnonzero(abs(self.weights) > _LEAST_WEIGHT)
            self.part.list_values([self.keys[i] for i in kept])
            shares = np.append(shares[kept], shares[-1])
        self.part.unlisted = self.unlisted + len(self.weights) - len(shares)
        shares[-1] *= self.part.unlisted
        self.part.shares.parameter.value = shares


def sparse_tables(laws: Sequence[Law], counts: Counts, lone: LoneValues) -> Iterator[TableVariables]:
    """For the laws that are one table, all of whose shares are free. It lists no value that was seen only once."""
    tallies = {law: tally_of(law.sample_in(counts)) for law in laws if _is_free_table(law)}
    totals: dict[tuple[str, ...], Counter[Key]] = {}
    for law, tally in tallies.items():
        totals.setdefault(law.site.attributes, Counter()).update(tally)
    for law, tally in tallies.items():
        names = law.site.attributes
        part = law.general.parts[0]
        assert isinstance(part, Categorical)
        if any(None in key for key in totals[names]):  # a key with a gap stands for several entries
            continue
        keys = part.shares.keys[:-1]
        if part.is_open:
            often = (key for key, uses in tally.items() if uses > _FEWEST_USES and totals[names][key] > _TWICE)
            keys = sorted((key for key in often if not is_lone(names, key, lone)), key=in_order)
        yield TableVariables(law, part, {key: tally[key] for key in keys}, len(totals[names]), counts)


def _is_free_table(law: Law) -> bool:
    part, *others = law.general.parts
    if others or law.site.by or not isinstance(part, Categorical) or not law.general.is_ready:
        return False
    return bool((part.shares.parameter.modes == OWN).all())
