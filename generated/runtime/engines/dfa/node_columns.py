# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Attributes in a block of the DFA, for all the nodes in one place of the grammar at once.

A boundary is the cell of the token after it. Nodes are known by the boundaries where they end, and are found from
the root down and from the right: a child ends where its next sibling starts.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ...batch.columns import Tokens, as_column, given_columns, on_columns, weigh_columns, where_holds
from ...batch.table import Table
from ...core.values import LOG_ZERO, Array
from ...flags import HAS_INHERITED
from ...numerics.arrays import np


class Block:
    def __init__(self, dfa: Any, table: Table, rows: Array, edges: Array, shifts: Array) -> None:
        self.dfa, self.grammar, self.table, self.rows, self.shifts = dfa, dfa.grammar, table, rows, shifts
        self.width, self.edges = edges.shape[1], edges.ravel()
        self.runs: dict[str, _Folds] = {}
        self.made: list[dict[str, Any]] = []

    def weigh(self, scores: Array) -> dict[str, Any]:
        """Adds the guards and the densities on rules, and returns the root's attributes that densities read."""
        grammar, owners = self.grammar, np.arange(len(self.rows))
        ends = owners * self.width + self.table.offsets[self.rows + 1] - self.table.offsets[self.rows]
        root = _Nodes(self, next(iter(grammar.rules)), ends, owners, None)
        scored = {name for name in grammar.rules if name in grammar.sites_of}
        scored |= {p.rule for p in grammar.productions.values() if any(t.startswith("where ") for t in p.equations)}
        for nodes in root.below() if scored else ():
            if nodes.symbol in scored:
                logs = np.zeros((len(scores), len(nodes.ends)))
                weigh_columns(grammar, logs, nodes.symbol, nodes, nodes, len(nodes.ends))
                for part in nodes.parts:
                    for guard in (target for target in part.production.equations if target.startswith("where ")):
                        logs[:, part.chosen] += np.where(where_holds(part[guard]), 0.0, LOG_ZERO)
                scores += [np.bincount(nodes.owners, each, len(owners)) for each in logs]
        return root

    def release(self) -> None:
        """Nodes point at each other, and their arrays must not wait for the garbage collector."""
        for each in self.made:
            each.clear()
            vars(each).clear()
        vars(self).clear()

    def marks(self, names: tuple[str, ...]) -> tuple[Array, Array]:
        """For each edge, which of the alternatives it ends, from 1: before its token, and after it."""
        found = np.zeros((2, len(self.dfa.edges) + 2), np.min_scalar_type(len(names)))
        for mark, name in enumerate(names, 1):
            for marks, numbers in zip(found, self.dfa.lockstep.endings[name]):
                marks[numbers] = mark
        return found[0], found[1]

    def ending(self, name: str) -> Array:
        """For each boundary, whether an alternative ends there."""
        ends = np.zeros(len(self.edges) + 1, bool)
        for numbers, part in zip(self.dfa.lockstep.endings[name], (ends[:-1], ends[1:])):
            for found in (self.edges == n for n in numbers) if len(numbers) < 24 else [np.isin(self.edges, numbers)]:
                part |= found
        return ends


def _pick(column: Array, chosen: Any) -> Array:
    """`column[..., chosen]`, which is several times slower."""
    return column if isinstance(chosen, slice) else column.take(chosen, axis=-1, mode="clip")


class _Nodes(dict[str, Any]):
    """Nodes of one symbol. `owners` are their rows of the block, and `parent` gives their inherited attributes."""

    def __init__(self, block: Block, symbol: str, ends: Array, owners: Array, parent: Any) -> None:
        self.block, self.symbol, self.ends, self.owners, self.parent = block, symbol, ends, owners, parent
        block.made.append(self)

    @cached_property
    def parts(self) -> list[_Alternatives]:
        names, edges = tuple(self.block.grammar.rules.get(self.symbol, ())), self.block.edges
        if len(names) <= 1:
            return [_Alternatives(self, name, slice(None)) for name in names]
        before, after = self.block.marks(names)
        which = before.take(edges.take(self.ends)) | after.take(edges.take(self.ends - 1))
        chosen = [np.flatnonzero(which == i + 1) for i in range(len(names))]
        return [_Alternatives(self, name, each) for name, each in zip(names, chosen) if len(each)]

    @cached_property
    def starts(self) -> Array:
        if self.symbol not in self.block.grammar.rules:
            return self.ends - 1
        return self._merged([part.children[0].starts if part.children else part.ends for part in self.parts])

    @cached_property
    def tokens(self) -> Tokens:
        index = (self.block.shifts - 1).take(self.owners, mode="clip")
        index += self.ends
        return Tokens(self.block.table, self.block.grammar.terminals[self.symbol][1], index)

    def below(self) -> Iterator[_Nodes]:
        yield self
        for child in (child for part in self.parts for child in part.children):
            yield from child.below()

    def _merged(self, columns: list[Array]) -> Array:
        if len(columns) == 1:
            return columns[0]
        merged = np.empty((*columns[0].shape[:-1], len(self.ends)), np.result_type(*columns))
        for part, column in zip(self.parts, columns):
            merged.T[part.chosen] = column.T
        return merged

    def __missing__(self, key: str) -> Array:
        if key == "span()":
            return np.array([self.starts, self.ends]) - self.owners * float(self.block.width)
        if HAS_INHERITED and self.parent and (inherited := self.parent(key)) is not None:
            return inherited
        return self.setdefault(key, self._synthesized(key))

    def _synthesized(self, key: str) -> Array:
        if self.symbol not in self.block.grammar.rules:
            return self.tokens[key]
        return self._merged([part[key] for part in self.parts])


class _Alternatives(dict[str, Any]):
    """The nodes that one alternative made. It is the `v` that its equations read."""

    def __init__(self, nodes: _Nodes, name: str, chosen: Any) -> None:
        self.nodes, self.name, self.chosen, self.block = nodes, name, chosen, nodes.block
        self.production, self.ends = nodes.block.grammar.productions[name], _pick(nodes.ends, chosen)
        self.block.made.append(self)

    @cached_property
    def children(self) -> list[_Nodes]:
        names, owners = {i: name for name, i in self.production.children.items()}, _pick(self.nodes.owners, self.chosen)
        found: list[_Nodes] = []
        for i, symbol in reversed(list(enumerate(self.production.symbols))):
            kind = _Repeats if symbol[-1] in "*+" else _Nodes
            found.insert(
                0, kind(self.block, symbol, found[0].starts if found else self.ends, owners, self._giver(names.get(i)))
            )
        return found

    def _giver(self, child: str | None) -> Any:
        return lambda key: self[f"{child}.{key}"] if f"{child}.{key}" in self.production.equations else None

    def __missing__(self, key: str) -> Array:
        grammar, (child, dot, attribute) = self.block.grammar, key.partition(".")
        if equation := self.production.equations.get(key):
            return self.setdefault(key, on_columns(grammar, (self.name, key), equation, self, len(self.ends)))
        if key.startswith("given "):
            return given_columns(grammar, self.block.table, self.block.rows[_pick(self.nodes.owners, self.chosen)])[key]
        return self.children[self.production.children[child]][attribute] if dot else _pick(self.nodes[key], self.chosen)


class _Repeats(_Nodes):
    """Nodes of `X*` or `X+`. Their attributes are folds, such as `sum(v)`, which are found for all places at once."""

    @cached_property
    def runs(self) -> _Folds:
        if self.symbol not in self.block.runs:
            self.block.runs[self.symbol] = _Folds(self)
        return self.block.runs[self.symbol]

    @cached_property
    def chosen(self) -> Any:
        return (
            slice(None) if len(self.ends) == len(self.runs.firsts) else self.runs.numbers.take(self.ends) - np.intp(1)
        )

    @cached_property
    def starts(self) -> Array:
        return _pick(self.runs.starts, self.chosen)

    def below(self) -> Iterator[_Nodes]:
        if self.runs.maker is self and len(self.runs.elements.ends):
            yield from self.runs.elements.below()

    def _synthesized(self, key: str) -> Array:
        return _pick(self.runs[key], self.chosen)


class _Folds(dict[str, Any]):
    """Every node of a repeat in a block, as a run of its elements. Only a repeat with one place inherits."""

    def __init__(self, maker: _Repeats) -> None:
        self.maker, self.block, self.symbol = maker, maker.block, maker.symbol
        self.block.made.append(self)
        self.firsts: Array
        self.stops, ends = self.block.ending(f"{self.symbol}.stop"), self.block.ending(f"{self.symbol}.more")
        if self.symbol[-1] == "*":
            ends, self.starts = np.flatnonzero(ends), np.flatnonzero(self.stops)
            self.firsts = ends.searchsorted(self.starts, "right")
        else:
            ends = np.logical_or(ends, self.stops, out=ends).nonzero()[0]
            self.firsts = self.stops.take(ends, mode="clip").nonzero()[0]
        element = self.block.grammar.productions[f"{self.symbol}.more"].symbols[1]
        in_rows = np.diff(ends.searchsorted(np.arange(0, len(self.stops), self.block.width)))
        self.elements = _Nodes(self.block, element, ends, np.arange(len(in_rows)).repeat(in_rows), self._inherited)

    @cached_property
    def counts(self) -> Array:
        return np.diff(self.firsts, append=len(self.elements.ends))

    @cached_property
    def numbers(self) -> Array:
        """For each boundary, how many runs have begun."""
        return np.cumsum(self.stops, dtype=np.int32)

    @cached_property
    def starts(self) -> Array:
        if self.elements.symbol not in self.block.grammar.rules:
            return self.elements.ends.take(self.firsts) - 1
        return self.elements.starts.take(self.firsts)

    def _inherited(self, key: str) -> Any:
        return None if (value := self.maker.parent(key)) is None else np.repeat(value, self.counts, axis=-1)

    def __missing__(self, key: str) -> Array:
        return self.setdefault(key, self._fold(key))

    def _fold(self, key: str) -> Array:
        kind, _, name = key[:-1].partition("(")
        if kind == "count":
            return self.counts * 1.0
        if not len(self.elements.ends):
            return as_column(
                self.block.grammar.productions[f"{self.symbol}.stop"].equations[key](None), len(self.firsts)
            )
        values, filled = self.elements[name], slice(None) if self.symbol[-1] == "+" else self.counts > 0
        firsts = self.firsts[filled]
        if kind == "spread":
            values = (values - np.repeat(self[f"sum({name})"] / self.counts, self.counts, axis=-1)) ** 2
        if kind in ("first", "last"):
            folded = values[..., firsts + (self.counts[filled] - 1) * (kind == "last")]
        elif kind in ("min", "max"):
            folded = (np.minimum if kind == "min" else np.maximum).reduceat(values + 0 * values, firsts, axis=-1)
        else:
            folded = np.add.reduceat(values, firsts, axis=-1)
        if isinstance(filled, slice):
            return folded
        found = np.zeros((*values.shape[:-1], len(self.firsts)), folded.dtype)
        found[..., filled] = folded
        return found
