"""Masks for the trellis. Its cells are split by the BIO tags that they give their token, one for each label.

Where no part is nested in one of its own label, those tags say exactly which parts a derivation has.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from attrigram import graphs
from attrigram.automata.regular import END, MAX_TRANSITIONS, START, Edge, Step
from attrigram.learn.annotations import Annotation
from attrigram.model.grammar import Grammar
from attrigram_templates.runtime.engines import automaton
from attrigram_templates.runtime.engines.trellis.layout import Cells, cells_of
from attrigram_templates.runtime.numerics.arrays import Booleans, Integers


class Tags(NamedTuple):
    """The labels of the parts that begin at a token, and of those that go on through it."""

    beginning: frozenset[str]
    going_on: frozenset[str]


class _Open(NamedTuple):
    """The labels of the nodes that end together, a set for each place where some do; and those with no token yet."""

    frames: tuple[frozenset[str], ...]
    fresh: frozenset[str]


class _Untaggable(Exception):
    pass


class TaggedCells(NamedTuple):
    cells: Cells
    tags: list[Tags]

    def allowed(self, annotations: Sequence[Annotation | None], offsets: Integers) -> Booleans:
        """Cells by tokens: whether the cell's tags agree with the annotation there."""
        kinds = {tags: i for i, tags in enumerate(dict.fromkeys(self.tags))}
        wishes: dict[tuple[str, bool, bool], int] = {}
        entries = []
        is_whole = np.zeros(offsets[-1], bool)
        for annotation, first, past in zip(annotations, offsets.tolist(), offsets[1:].tolist()):
            if annotation:
                is_whole[first:past] = not annotation.is_partial
                for token, label, begins, holds in _wishes(annotation, past - first):
                    entries.append((wishes.setdefault((label, begins, holds), len(wishes)), first + token))
        rows, tokens = np.array(entries, np.intp).reshape(-1, 2).T
        wished = sparse.csr_array((np.ones(len(rows), np.int16), (rows, tokens)), (len(wishes), len(is_whole)))
        is_broken = [[_has(tags, label, begins) != holds for label, begins, holds in wishes] for tags in kinds]
        broken = np.array(is_broken, np.int16).reshape(len(kinds), len(wishes)) @ wished
        marked = np.array([holds for _, _, holds in wishes], np.int16) @ wished
        sizes = np.array([[len(tags.beginning) + len(tags.going_on)] for tags in kinds])
        allowed: Booleans = ((broken == 0) & ~(is_whole & (sizes != marked)))[[kinds[tags] for tags in self.tags]]
        return allowed


def _has(tags: Tags, label: str, begins: bool) -> bool:
    return label in (tags.beginning if begins else tags.going_on)


def _wishes(annotation: Annotation, size: int) -> list[tuple[int, str, bool, bool]]:
    """A token, a label, whether it is about a beginning, and whether the token must have that tag or must not."""
    found = []
    for first, past, label in annotation.places:
        found += [(token, label, token == first, True) for token in range(first, past)]
        if past < size:
            found.append((past, label, False, False))
    return found


def tagged_cells(grammar: Grammar, edges: Sequence[Edge]) -> TaggedCells | None:
    """None for a grammar in which tags cannot say what the parts are."""
    if grammar.channels or grammar.cyclic or _has_left_recursive_part(grammar):
        return None
    try:
        readers, tagged = _Tagger(grammar).edges(edges)
    except _Untaggable:
        return None
    cells = cells_of(tagged)
    own = [readers[int(name)] for name in cells.terminals[1:]]
    none = Tags(frozenset(), frozenset())
    return TaggedCells(cells._replace(terminals=["", *(name for name, _ in own)]), [none, *(tags for _, tags in own)])


def _has_left_recursive_part(grammar: Grammar) -> bool:
    """The automaton reads such a rule as a loop, and does not say where its nodes begin."""

    def firsts(name: str) -> list[str]:
        alternatives = grammar.rules[name].alternatives if name in grammar.rules else []
        return [alternative.items[0].symbol for alternative in alternatives if alternative.items]

    return any(name in graphs.reachable(firsts(name), firsts) for name in grammar.parts)


class _Tagger:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.items = {alternative.name: alternative.items for alternative in grammar.alternatives}

    def edges(self, edges: Sequence[Edge]) -> tuple[list[tuple[str, Tags]], list[automaton.Edge]]:
        """Each terminal with each of its tags; and the edges, whose terminals are places in that list."""
        leaving: dict[str, list[Edge]] = {}
        for edge in edges:
            leaving.setdefault(edge.source, []).append(edge)
        start = START, self._entered(_Open((frozenset(),), frozenset()), self.grammar.start.name)
        names = {start: START}
        queue = [start]
        readers: dict[tuple[str, Tags], int] = {}
        found = []
        for state in queue:
            for edge in leaving.get(state[0], ()):
                marks = [str(step) for step in edge.steps]
                tags, after = self._follow(state[1], edge.steps)
                if tags is None:
                    found.append(automaton.Edge(names[state], END, END, marks))
                    continue
                target = edge.target, after
                if target not in names:
                    names[target] = str(len(names))
                    queue.append(target)
                reader = readers.setdefault((edge.terminal, tags), len(readers))
                found.append(automaton.Edge(names[state], str(reader), names[target], marks))
            if len(found) > 2 * MAX_TRANSITIONS:
                raise _Untaggable
        return list(readers), found

    def _follow(self, state: _Open, steps: Sequence[Step]) -> tuple[Tags | None, _Open]:
        tags = None
        for step in steps:
            if step.kind in ("give", "["):
                state = _Open((*state.frames, frozenset()), state.fresh)
            if step.kind in ("give", "defer"):
                place = step.child if step.kind == "give" else -1
                state = self._entered(state, self.items[step.name][place].symbol)
            elif step.kind in ("keep", "]"):
                state = _Open(state.frames[:-1], state.fresh - state.frames[-1])
            elif step.kind == "shift":
                tags = Tags(state.fresh, frozenset[str]().union(*state.frames) - state.fresh)
                state = _Open(state.frames, frozenset())
        return tags, state

    def _entered(self, state: _Open, symbol: str) -> _Open:
        label = self.grammar.parts.get(symbol)
        if label is None:
            return state
        if any(label in frame for frame in state.frames):
            raise _Untaggable
        return _Open((*state.frames[:-1], state.frames[-1] | {label}), state.fresh | {label})
