"""The intersection of a forest with an annotation. It takes every grammar.

A node is split by the labels that its derivations give to its own span. Each smaller marked part must be below it.
"""

from collections.abc import Iterator
from itertools import product

from attrigram.learn.agreement.brackets import NO_LABELS, Brackets
from attrigram.learn.annotations import Annotation
from attrigram_templates.runtime.core.grammar import Grammar
from attrigram_templates.runtime.core.values import Pattern
from attrigram_templates.runtime.engines.forest.earley import Earley, EarleyItem, EarleyParse
from attrigram_templates.runtime.engines.forest.engine import Forest
from attrigram_templates.runtime.engines.forest.graph import Graph, Hyperedge, Label
from attrigram_templates.runtime.engines.forest.refinement import Refinement

_Labels = frozenset[str]
_Waiting = dict[int, list[EarleyItem]]


def agreeing_graph(engine: Forest, pattern: Pattern, annotation: Annotation) -> Graph:
    brackets = Brackets(annotation, len(pattern.symbols), engine.grammar.is_cyclic)
    parse = _BracketedParse(engine.parser, pattern, brackets, annotation.is_partial)
    graph = _Intersection(engine.grammar, parse.graph, brackets, annotation).run()
    if engine.root is not None:
        Refinement(engine.plans, graph, pattern).run(engine.root)
    return graph


class _BracketedParse(EarleyParse):
    """Spares most of the work on nodes that cannot agree (Pereira and Schabes 1992). It need not spare all."""

    def __init__(self, parser: Earley, pattern: Pattern, brackets: Brackets, is_partial: bool) -> None:
        self.brackets = brackets
        rules = {
            parser.index[name]: label for name, label in parser.grammar.parts.items() if name in parser.grammar.rules
        }
        # A rule over no tokens is no part, so it may stand anywhere.
        self.only_marked = set() if is_partial or parser.grammar.allows_edits else rules.keys() - parser.nullable
        self.starting: dict[int, set[int]] = {}
        self.ending: dict[int, set[int]] = {}
        for first, past, label in brackets.places:
            own = [rule for rule in self.only_marked if rules[rule] == label]
            self.starting.setdefault(first, set()).update(own)
            self.ending.setdefault(past, set()).update(own)
        super().__init__(parser, pattern)

    def _fill(self, end: int, viable: set[int], closing: set[int]) -> _Waiting:
        viable = viable - self.only_marked.difference(self.starting.get(end, ()))
        closing = closing - self.only_marked.difference(self.ending.get(end, ()))
        least_start = self.brackets.least_start[end]
        if least_start:  # what began before the innermost part cannot end in it
            outer = self.waiting[least_start]
            self.waiting[least_start] = self._uncrossed(outer, least_start, 0)
        waiting = super()._fill(end, viable, closing)
        if least_start:
            self.waiting[least_start] = outer
        waiting |= self._uncrossed(waiting, least_start, end)
        return waiting

    def _uncrossed(self, waiting: _Waiting, least_start: int, end: int) -> _Waiting:
        """The items that begin late enough, and may go on past `end`."""
        most_end = self.brackets.most_end
        return {
            symbol: [item for item in items if item[1] >= least_start and end < most_end[item[1]]]
            for symbol, items in waiting.items()
        }


class _Intersection:
    def __init__(self, grammar: Grammar, whole: Graph, brackets: Brackets, annotation: Annotation) -> None:
        self.grammar = grammar
        self.whole = whole
        self.brackets = brackets
        self.annotation = annotation
        self.graph = Graph(len(grammar.statistics))
        self.graph.join = whole.join
        self.graph.work = whole.work
        self.nodes: dict[int, dict[_Labels, int]] = {0: {NO_LABELS: 0}}
        """The new nodes for each old one."""
        self.inside = {0: 0}

    def run(self) -> Graph:
        whole = self.whole
        for component in whole.order()[:-1]:
            nodes = [node for node in component if not self.brackets.is_crossed(*whole.spans[node])]
            for node in nodes:
                self.nodes[node] = {}
                self.inside[node] = self.brackets.inside(*whole.spans[node])
            while sum(map(self._split, nodes)) and len(component) > 1:
                pass  # around a cycle, until no node is new
        edges = [
            (label, node, 0)
            for label, root, _ in whole.edges[whole.top]
            for labels, node in self.nodes.get(root, {}).items()
            if self.inside[root] + len(labels) == len(self.annotation.places)
        ]
        self.graph.top = self.graph.add(whole.spans[whole.top], *edges)
        return self.graph

    def _split(self, node: int) -> bool:
        """Says whether that made a new node."""
        own = self.nodes[node]
        before = len(own)
        found: dict[_Labels, list[Hyperedge]] = {}
        for labels, edge in self._edges(node):
            found.setdefault(labels, []).append(edge)
        for labels, edges in found.items():
            if labels not in own:
                own[labels] = self.graph.add(self.whole.spans[node])
            self.graph.edges[own[labels]] = edges
        return len(own) > before

    def _edges(self, node: int) -> Iterator[tuple[_Labels, Hyperedge]]:
        span = self.whole.spans[node]
        marked = self.brackets.at(*span)
        for label, left, right in self.whole.edges[node]:
            if not (self.nodes.get(left) and self.nodes.get(right)):
                continue
            own = self._labels_of(label) if span[0] < span[1] else NO_LABELS
            if not (self.annotation.is_partial or own <= marked):
                continue
            for children in product(self.nodes[left].items(), self.nodes[right].items()):
                labels = own & marked
                inside = self.inside[left] + self.inside[right]
                for child, (below, _) in zip((left, right), children):
                    if self.whole.spans[child] == span:
                        labels |= below
                    else:
                        inside += len(below)
                if inside == self.inside[node]:
                    yield labels, (label, children[0][1], children[1][1])

    def _labels_of(self, label: Label) -> _Labels:
        part = self.grammar.parts.get(self.grammar.steps[label.steps[-1]].owner) if label.steps else None
        return NO_LABELS if part is None else frozenset([part])
