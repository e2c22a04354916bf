"""The DFA for many patterns: they step in lockstep, in blocks of a like length.

A block is a matrix of cells with a row for each pattern: one cell for each token, one for the end, and padding.
"""

from collections import ChainMap
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .columns import _given_columns, _token_logs, _weigh_columns
from .features import _GIVENS, _LOOKAHEAD, _NODE_COLUMNS, _TOKEN_SITES
from .node_columns import _Block
from .scanner import _UNNAMED
from .tables import _Table
from .values import _ZERO, _Array

_CELLS = 300_000  # in a block
_FEWEST_ROWS = 24  # a block of fewer patterns goes faster through the plain loop


class _Lockstep:
    """The tables as arrays. After the real edges come one for the padding, and one for a pattern that has failed."""

    def __init__(self, dfa: Any) -> None:
        self.dfa, edges, views = dfa, dfa.edges, dfa.every_view
        self.idle, self.dead = len(edges), len(edges) + 1
        states = {state: i for i, state in enumerate(dfa.states.values())}
        # One more state has no edges, and one more view no entries.
        self.edges = np.full((len(states) + 1, len(views) + 1), self.dead)
        for number, view in enumerate(views):
            for state in view.keys() & states.keys():
                self.edges[states[state], number] = dfa.edge_of[id(view[state])]
        self.edges[len(states) - 1] = self.idle
        targets = [states[dfa.states[edge.target]] for edge in edges] + [len(states) - 1, len(states)]
        self.targets = np.array(targets) * (len(views) + 1)
        self.next = self.targets[self.edges].ravel()
        self.start = states[dfa.start] * (len(views) + 1)
        self.edges = self.edges.ravel().astype(np.min_scalar_type(self.dead))
        logs = np.array([dfa.logs(edge.steps) for edge in edges] + [dfa.logs(())] * 2)
        self.logs = np.maximum(logs, -1e200)  # so that an edge that is not used adds 0
        self.numbers = {id(view): number for number, view in enumerate(views)}

    def _views(self, vocabulary: Any) -> _Array:
        """The view before each view, by code. The last code is the end of the pattern and the padding."""
        dfa, none = self.dfa, len(self.dfa.every_view)
        keys = [symbol if symbol in dfa.grammar.matching else _UNNAMED for symbol in vocabulary]
        rows = [
            [self.numbers.get(id(before.get(key)), none) for key in keys]
            for before in dfa.before[: 1 if dfa.is_local else None]
        ]
        return np.array([[*row, 0] for row in (*rows, [none] * len(keys))])

    def score(self, table: _Table, unsure: _Array) -> _Array:
        lengths, scores = np.diff(table.offsets), np.full((self.logs.shape[1], len(unsure)), _ZERO)
        if self.dfa.fewest_for_columns > 1e9:
            unsure[:] = True
            return scores
        order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max(initial=0))), kind="stable")
        views, end = self._views(table.vocabulary), len(order)
        codes = np.concatenate([table.codes, np.zeros(lengths.max(initial=0) + 1, table.codes.dtype)])
        codes = codes.astype(np.min_scalar_type(len(table.vocabulary)), copy=False)
        while end:
            width = lengths[order[end - 1]] + 1
            rows = order[max(end - max(_CELLS // width, 4 * _FEWEST_ROWS), 0) : end]
            rows = rows[np.searchsorted(lengths[rows], width // 2 - 8) :]
            end -= len(rows)
            if len(rows) < _FEWEST_ROWS:
                unsure[rows] = True
                continue
            cells = sliding_window_view(codes, width)[table.offsets[rows]].T.copy()
            cells[np.arange(width)[:, None] >= lengths[rows]] = len(table.vocabulary)
            edges = self._run(cells, views)
            parsed = edges[:, -1] != self.dead
            if parsed.any():
                rows, edges = (rows, edges) if parsed.all() else (rows[parsed], edges[parsed])
                scores[:, rows] = self._weigh(table, rows, edges)
        return np.where(scores < -1e199, _ZERO, scores)

    def _run(self, codes: _Array, views: _Array) -> _Array:
        """From codes, times by patterns, to edges, patterns by times."""
        if _LOOKAHEAD and not self.dfa.is_local:
            cells, after, scaled = codes.astype(np.intp), np.zeros(codes.shape[1], np.intp), views * views.shape[1]
            for row in cells[::-1]:
                row += after
                scaled.take(row, out=after, mode="clip")
            cells = views.take(cells, mode="clip")
        else:
            cells = views[0].take(codes, mode="clip")
        state = np.full(codes.shape[1], self.start)
        for row in cells:
            row += state
            self.next.take(row, out=state, mode="clip")
        return self.edges.take(cells, mode="clip").T.copy()

    def _weigh(self, table: _Table, rows: _Array, edges: _Array) -> _Array:
        grammar, (size, width), kinds = self.dfa.grammar, edges.shape, len(self.logs)
        if kinds <= max(width, 64):
            counts = np.bincount((edges + np.arange(0, size * kinds, kinds)[:, None]).ravel(), minlength=size * kinds)
            scores = self.logs.T @ counts.reshape(size, kinds).T
        else:
            scores = np.array([logs.take(edges).sum(axis=1) for logs in self.logs.T])
        shifts = table.offsets[rows] - np.arange(0, size * width, width)  # from a cell to its token
        if _TOKEN_SITES:
            for terminal in (name for name in grammar.terminals if name in grammar.sites_of):
                reads = np.array([edge.terminal == terminal for edge in self.dfa.edges] + [False] * 2).take(edges)
                owners = np.repeat(np.arange(size), reads.sum(axis=1))
                logs = _token_logs(
                    grammar, table, terminal, np.flatnonzero(reads) + shifts[owners], grammar.sites_of[terminal]
                )
                scores += [np.bincount(owners, each, size) for each in logs]
        values: Any = {}
        if _NODE_COLUMNS:
            values = _Block(self.dfa, table, rows, edges, shifts).weigh(scores)
        scored = values
        if _GIVENS:
            values, scored = (
                ChainMap(_given_columns(grammar, table, rows, "{}", each), values) for each in (True, False)
            )
        _weigh_columns(grammar, scores, "", values, scored, size)
        return scores
