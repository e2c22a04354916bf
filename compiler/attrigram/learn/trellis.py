"""The forward-backward algorithm over the cells of a trellis, for blocks of patterns in lockstep.

It runs on scaled probabilities, and redoes a block in logs if underflow may have cost it anything.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from attrigram.learn.corpus import CLOSE, Corpus, Passes, Slot, Source, log, matches, sites_by_owner
from attrigram.learn.points import Array, Patterns
from attrigram.learn.sweeps import Block, Sweep, Transitions
from attrigram.model.grammar import INSERTED, ROOT, Grammar

_STEP_CELLS, _STEP_LANES = 15_000, 400
"""A step has at least so many of each, to pay for its calls, and no more, to stay in the cache."""
_BLOCK_CELLS = 8_000_000


class Cells(NamedTuple):
    """A trellis without its numbers. Cell 0 is the start and the end; every other one reads a terminal."""

    terminals: list[str]
    targets: Array
    sources: Array
    alternatives: list[str]
    uses: Any
    """A sparse matrix, links by alternatives."""
    limits: list[tuple[str, ...]]
    """With `errors`, the classes that allow each count of edits."""
    is_bounded: bool

    @classmethod
    def of(cls, engine: Any, grammar: Grammar, classes: list[str]) -> "Cells":
        places, index = engine.places[0], {name: i for i, name in enumerate(engine.grammar.weights)}
        links = [link for link in engine.links if min(places[link[0]], places[link[1]]) >= 0]
        pairs = [(i, index[name]) for i, link in enumerate(links) for s in link[2] if (name := s.rstrip(">")) in index]
        entries: Any = np.ones(len(pairs)), tuple(np.array(pairs, np.intp).reshape(-1, 2).T)
        uses = sparse.csr_array(entries, shape=(len(links), len(index)))
        targets, sources = places[np.array([link[:2] for link in links], np.intp).reshape(-1, 2).T]
        limits, is_bounded = [], False
        if grammar.channels:
            channels = engine.grammar.channels
            endings, is_bounded = map(channels.ending, range(channels.most + 1)), channels.is_bounded
            limits = [tuple(name for name, log in zip(classes, logs) if log > -np.inf) for logs in endings]
        return cls(engine.terminals[0], targets, sources, list(index), uses, limits, is_bounded)


class TrellisCorpus(Corpus):
    def __init__(self, grammar: Grammar, patterns: Patterns, cells: Cells) -> None:
        self.patterns, self.cells, self.is_cyclic = patterns, cells, grammar.cyclic
        self.blocks = list(self._blocks(len(cells.terminals) * max(len(cells.limits), 1)))
        tokens = patterns.tokens.select(np.concatenate([np.empty(0, np.intp), *(order for _, order in self.blocks)]))
        self.symbols = tokens.columns["symbol"]
        self.matches = matches(grammar, cells.terminals, self.symbols.keys)
        self.matches[0] = False
        self.slots = [*cells.alternatives, *self._edit_slots()]
        # Each source, with the kind of step that reads its nodes and the cells that take that step.
        sites = sites_by_owner(grammar)
        self.sources, self.readers = [Source.of(grammar, sites.get(ROOT, []), patterns.givens)], []
        rows: dict[str, list[int]] = {INSERTED: [0]} if cells.limits else {}
        for cell, name in list(enumerate(cells.terminals))[1:]:
            rows.setdefault(name, []).append(cell)
        for owner in (owner for owner in rows if owner in sites):
            for kind in [2] if owner == INSERTED else [0, 1] if self.cells.limits else [0]:
                self.sources.append(Source.of(grammar, sites[owner], tokens, kind == 1))
                self.readers.append((kind, rows[owner]))
        steps = sum(int(block.lanes.sum()) for block, _ in self.blocks), sum(len(b.lanes) for b, _ in self.blocks)
        each = 20 * len(cells.terminals) + min(len(cells.terminals) ** 2 // 4, 6 * len(cells.targets))
        self.cost = (steps[0] * each + steps[1] * 40_000) * max(3 * len(cells.limits), 1) + 300_000

    def _blocks(self, cells: int) -> Iterator[tuple[Block, Array]]:
        """Each with the tokens that it reads. Without rotations, these lie step by step."""
        lengths, offsets = self.patterns.lengths, self.patterns.offsets
        order, first = np.argsort(-lengths, kind="stable"), 0
        while len(order):
            longest = max(int(lengths[order[0]]), 1)
            width = min(max(_STEP_CELLS // cells, _STEP_LANES), _BLOCK_CELLS // (longest * cells))
            width //= longest if self.is_cyclic else 1
            rows, order = order[: max(width, 1)], order[max(width, 1) :]
            turns = np.maximum(lengths[rows], 1) if self.is_cyclic else np.ones(len(rows), np.intp)
            owners, sizes = np.repeat(np.arange(len(rows)), turns), np.repeat(lengths[rows], turns)
            lanes = len(sizes) - np.searchsorted(sizes[::-1], np.arange(sizes[0] + 1), "right")
            bounds = np.concatenate([[0], np.cumsum(lengths[rows] if self.is_cyclic else lanes)])
            if self.is_cyclic:
                rotations = np.arange(len(owners)) - (np.cumsum(turns) - turns)[owners]
                steps = [bounds[owners[:n]] + (rotations[:n] + t) % sizes[:n] for t, n in enumerate(lanes[:-1])]
                pieces = [np.arange(offsets[row], offsets[row + 1]) for row in rows]
            else:
                steps = [slice(start, end) for start, end in zip(bounds[:-2].tolist(), bounds[1:-1].tolist())]
                pieces = [offsets[rows[:n]] + t for t, n in enumerate(lanes)]
            tokens = np.concatenate(pieces)
            yield Block(rows, owners, lanes, steps, slice(first, first + len(tokens))), tokens
            first += len(tokens)

    def _edit_slots(self) -> list[Slot]:
        terminals, symbols = self.cells.terminals, self.symbols.keys
        if not self.cells.limits:
            return []
        groups: list[Sequence[Slot]] = [
            [CLOSE],
            [("only", classes) for classes in self.cells.limits],
            [("keep", name, None) for name in terminals],
            [("delete", name, None) for name in terminals],
            [("substitute", name, symbol) for name in terminals for symbol in symbols],
            [("insert", None, symbol) for symbol in symbols],
        ]
        self.cuts = np.cumsum([len(self.cells.alternatives), *map(len, groups)])
        return [slot for group in groups for slot in group]

    def passes(self, slot_logs: Array, node_logs: list[Array], weights: Array | None, one_rotation: bool) -> Passes:
        cells, tables = self.cells, [log(self.matches)]
        endings, deletions = np.zeros(1), None
        if cells.limits:
            _, close, endings, keep, deletions, substitute, insert, _ = np.split(slot_logs, self.cuts)
            endings, deletions = endings + close, np.concatenate([[-np.inf], deletions[1:] + close])
            substitute = np.where(self.matches, -np.inf, substitute.reshape(self.matches.shape) + close)
            substitute[0] = -np.inf
            tables = [tables[0] + keep[:, None] + close, substitute, insert[None]]
        links = cells.uses @ slot_logs[: len(cells.alternatives)]
        transitions = Transitions(
            len(cells.terminals), cells.targets, cells.sources, links, deletions, cells.is_bounded
        )
        scores, roots = np.zeros((2, len(self.patterns.lengths)))
        uses: list[list[Array]] = [[] for _ in self.readers]
        totals = [np.zeros_like(each) for each in (links, endings, np.zeros(len(cells.terminals)), *tables)]
        for block, _ in self.blocks:
            codes, own = self.symbols.codes[block.tokens], None
            emissions = partial(self._emissions, tables, node_logs[1:], block.tokens)
            if weights is not None:
                own = np.where(node_logs[0][block.rows] > -np.inf, weights[block.rows], 0.0)
            sweep = Sweep.run(block, transitions, emissions, endings, own, one_rotation)
            scores[block.rows] = sweep.scores + node_logs[0][block.rows]
            if own is not None:
                roots[block.rows] = own * (sweep.scores > -np.inf)
                for (kind, rows), used in zip(self.readers, uses):
                    used.append(sweep.read[kind][rows].sum(axis=0) if rows[1:] else sweep.read[kind][rows[0]])
                for total, counts in zip(totals, [sweep.links, sweep.endings, sweep.deleted]):
                    total += counts
                for total, read in zip(totals[3:], sweep.read) if cells.limits else ():
                    total += np.array([np.bincount(codes, row, len(self.symbols.keys)) for row in read])
        if weights is None:
            return Passes(scores)
        counts = [cells.uses.T @ totals[0]]
        if cells.limits:
            ends, deleted, kept, substituted, inserted = totals[1:]
            closed = ends.sum() + deleted.sum() + kept.sum() + substituted.sum()
            counts += [[closed], ends, kept.sum(axis=1), deleted, substituted.ravel(), inserted[0]]
        joined = [each[0] if len(each) == 1 else np.concatenate([[], *each]) for each in uses]
        return Passes(scores, np.concatenate(counts), [roots, *joined])

    def _emissions(self, tables: list[Array], node_logs: list[Array], tokens: slice) -> list[Array]:
        """The log weight of each kind of step, cells by tokens."""
        codes = self.symbols.codes[tokens]
        found = [t.take(codes, axis=1) if t.shape[1] > 1 else np.repeat(t, len(codes), axis=1) for t in tables]
        for (kind, rows), logs in zip(self.readers, node_logs):
            for row in rows:
                found[kind][row] += logs[tokens]
        return found
