"""Expected counts on a trellis whose guards and densities on rules each read the count of one bounded repeat."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from attrigram.learn.corpus import Passes, Source, sites_by_owner
from attrigram.learn.points import Nodes, Patterns
from attrigram.learn.trellis import Topology, TrellisCorpus
from attrigram.model.grammar import Grammar
from attrigram_templates.runtime.engines.trellis.durations import Duration
from attrigram_templates.runtime.numerics.arrays import Floats


class DurationCorpus(TrellisCorpus):
    """A rule has one node for each count, which is used as often as that count's alternative of the repeat."""

    def __init__(self, grammar: Grammar, patterns: Patterns, cells: Topology, durations: Sequence[Duration]) -> None:
        super().__init__(grammar, patterns, cells)
        places = {slot: place for place, slot in enumerate(self.slots)}
        self.barred = [places[each.step] for each in durations if not each.holds]
        self.counted: list[list[int]] = []
        """For each further source, the slots of its nodes."""
        for owner, sites in sites_by_owner(grammar).items():
            if own := [each for each in durations if each.rule == owner and each.holds]:
                attributes = {name: grammar.rules[owner].attributes[name] for site in sites for name in site.reads}
                self.sources.append(Source.of(grammar, sites, Nodes.of([each.values for each in own], attributes)))
                self.counted.append([places[each.step] for each in own])

    def passes(self, slot_logs: Floats, node_logs: list[Floats], weights: Floats | None, one_rotation: bool) -> Passes:
        others = len(node_logs) - len(self.counted)
        slot_logs = slot_logs.copy()
        slot_logs[self.barred] = -np.inf
        for slots, logs in zip(self.counted, node_logs[others:]):
            slot_logs[slots] += logs
        found = super().passes(slot_logs, node_logs[:others], weights, one_rotation)
        if weights is None:
            return found
        return found._replace(uses=[*found.uses, *(found.counts[slots] for slots in self.counted)])
