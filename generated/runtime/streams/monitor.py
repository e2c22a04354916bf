# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Applies the guards and the densities on rules while a stream of a deterministic grammar goes on.

A thread is a way to parse the tokens so far; there are several only while a choice waits for later tokens. A guard that
fails rules out the threads in which the children that it reads have ended, and a density of zero those in which its
node has. Any other density has units, so it must not weigh one thread against another: it counts once its node has
ended in all of them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import add
from typing import TYPE_CHECKING, NamedTuple

from ..core.derivations import Visit, givens_of
from ..core.grammar import Grammar
from ..core.inherited import NotYet
from ..core.steps import child_of, mark_of
from ..core.values import LOG_ZERO, Pattern, Refusal, Value, attempt, is_true
from ..engines.automaton import Automaton
from ..engines.lr import Lr
from ..flags import HAS_LR_MONITORS
from ..numerics.closures import Weights
from ..numerics.graphs import reachable
from .lr_shifts import LrShifts
from .progress import Progress
from .shifts import AnyShiftParser, AutomatonShifts, Linked, Shift

if TYPE_CHECKING:
    from .languages import Language

# By the threads in which some nodes have ended, the logs of their densities in each class.
_Pending = dict[frozenset[int], list[float]]
_EndedDensities = dict[tuple[str, int, int], list[float]]  # by site, first token, and a count among empty nodes


_OPEN = -1, -1  # the span of a node that has not ended


class _EarlyNode(Visit):
    """What it lacks comes from later tokens, or is not passed down early, so whatever reads that waits for `result`."""

    __slots__ = ()

    def __missing__(self, key: str) -> object:
        is_known = self.span != _OPEN if key == "span()" else key.partition(".")[0] in self.names
        if not is_known:
            raise NotYet
        return super().__missing__(key)


class _Heir(NamedTuple):
    """An open node, with what it inherits."""

    rule: str
    values: dict[str, Value]


class _Thread(NamedTuple):
    state: object  # the parser's
    nodes: Linked[Visit]
    inherited: Linked[_Heir]
    classes: frozenset[int]  # those that nothing has ruled out


class _Onward(NamedTuple):
    """A thread up to its next token."""

    parent: int
    shift: Shift
    nodes: Linked[Visit]
    inherited: Linked[_Heir]
    classes: frozenset[int]
    densities: _EndedDensities


class Monitor:
    """What all streams of a grammar share."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.grammar = grammar = language.grammar
        self.root_sites = [name for name in grammar.sites_of.get("", ()) if name not in grammar.on_givens]
        self.terminals = dict.fromkeys([*grammar.terminals, "$"])
        self.parser = self._parser(_watched_alternatives(grammar, bool(self.root_sites or grammar.tours)))

    def _parser(self, watched: Collection[str]) -> AnyShiftParser:
        engine = self.language.engine
        rows = [row for row in map(str.split, self.grammar.automaton.split("\n")) if row]
        if HAS_LR_MONITORS and isinstance(engine, Lr) and not rows:
            return LrShifts(engine, watched)
        automaton = Automaton(self.grammar, rows) if rows else engine
        assert isinstance(automaton, Automaton)
        return AutomatonShifts(automaton, watched)

    def start(self, progress: Progress, givens: Pattern) -> Progress:
        every_class = frozenset(range(len(progress.states)))
        thread = _Thread(self.parser.first, None, None, every_class)
        pending = {frozenset([0]): [0.0] * len(every_class)}
        return _Monitored(_Evaluator(self, givens), progress, 0, [thread], pending)


def _watched_alternatives(grammar: Grammar, watches_root: bool) -> set[str]:
    """Those of the rules that have a guard or a density, and of all below them."""
    productions = grammar.productions
    scored = [each.rule for each in productions.values() if each.guards or each.rule in grammar.sites_of]
    if watches_root:
        scored.append(next(iter(grammar.rules)))

    def below(rule: str) -> list[str]:
        return [symbol for name in grammar.rules.get(rule, ()) for symbol in productions[name].symbols]

    return {name for rule in reachable(scored, below) for name in grammar.rules.get(rule, ())}


class _Evaluator:
    """Ends nodes, with one stream's givens."""

    def __init__(self, monitor: Monitor, givens: Pattern) -> None:
        self.monitor = monitor
        self.grammar = grammar = monitor.grammar
        unknown = {key.format(name) for name in grammar.measured or () for key in ("{}", "given {}")}

        def known(key: str, defaults: bool) -> dict[str, Value]:
            found = givens_of(grammar, givens, key, defaults)
            return {name: value for name, value in found.items() if name not in unknown}

        self.givens = known("given {}", True)
        self.root_givens = known("{}", True)
        self.scored_givens = known("{}", False)

    def onward(self, threads: Sequence[_Thread], terminals: Collection[str], place: int) -> list[_Onward]:
        """Those in which some class is left."""
        found = []
        for parent, thread in enumerate(threads):
            alike: dict[tuple[tuple[str, ...], bool], _Onward] = {}
            for shift in self.monitor.parser.shifts(thread.state, terminals):
                key = shift.marks, shift.terminal == "$"
                if key in alike:
                    alike[key] = alike[key]._replace(shift=shift)
                else:
                    alike[key] = self._reduced(parent, thread, shift, place)
                if alike[key].classes:
                    found.append(alike[key])
        return found

    def _reduced(self, parent: int, thread: _Thread, shift: Shift, place: int) -> _Onward:
        nodes = thread.nodes
        inherited = thread.inherited
        classes = thread.classes
        densities: _EndedDensities = {}
        for mark in shift.marks:
            kind, alternative, _ = mark_of(mark)
            if kind == "give":
                inherited = self._given(mark, nodes, inherited), inherited
            if kind == "keep":
                inherited = inherited and inherited[1]
            if kind == "check" and _breaks_guard(self._open_node(mark, nodes, inherited)):
                return _Onward(parent, shift, nodes, inherited, frozenset(), {})
            if kind != "reduce":
                continue
            children, below = _topmost(nodes, len(self.grammar.productions[alternative].symbols))
            span = children[0].span[0] if children else place, place
            node = self._node(alternative, span, children, inherited)
            nodes = node, below
            if _breaks_guard(node) or self._is_past_cap(node):
                return _Onward(parent, shift, nodes, inherited, frozenset(), {})
            self._weigh(densities, self.grammar.sites_of.get(node.step.owner, ()), node, node)
        if shift.terminal == "$" and self.monitor.root_sites and nodes:
            values = _EarlyNode(nodes[0].step, nodes[0].span)
            scored = _EarlyNode(nodes[0].step, nodes[0].span)
            values.update(nodes[0], **self.root_givens)
            scored.update(nodes[0], **self.scored_givens)
            self._weigh(densities, self.monitor.root_sites, values, scored)
        for logs in densities.values():
            classes = frozenset(k for k in classes if logs[k] > LOG_ZERO)
        return _Onward(parent, shift, nodes, inherited, classes, densities)

    def _is_past_cap(self, node: Visit) -> bool:
        """Whether a repeat has counted more than a guard allows, which no later element can undo."""
        caps = self.grammar.caps.get(node.step.repeat.item, {}) if node.step.repeat else {}
        return any(fold in node and not node[fold] <= most for fold, most in caps.items())

    def _open_node(self, mark: str, nodes: Linked[Visit], inherited: Linked[_Heir]) -> Visit:
        """With the children before the mark."""
        alternative, place = child_of(mark)
        return self._node(alternative, _OPEN, _topmost(nodes, place)[0], inherited)

    def _given(self, mark: str, nodes: Linked[Visit], inherited: Linked[_Heir]) -> _Heir:
        """What a child inherits, as far as its parent's inherited values and its earlier siblings tell."""
        alternative, place = child_of(mark)
        production = self.grammar.productions[alternative]
        parent = self._open_node(mark, nodes, inherited)
        keys = ((key.partition("."), value) for key, value in parent.items())
        values = {name: value for (child, _, name), value in keys if name and production.children.get(child) == place}
        return _Heir(production.symbols[place], values)

    def _node(self, alternative: str, span: tuple[int, int], children: list[Visit], inherited: Linked[_Heir]) -> Visit:
        production = self.grammar.productions[alternative]
        names = production.children
        if span == _OPEN:
            names = {name: place for name, place in names.items() if place < len(children)}
        node = _EarlyNode(self.grammar.steps[alternative], span, children, names)
        node.update(self.givens)
        if inherited and _heir_name(inherited[0].rule) == _heir_name(production.rule):
            node.update(inherited[0].values)
        for target, equation in production.equations.items():
            with suppress(NotYet, Refusal):
                node[target] = attempt(equation, node)
        node.children = ()
        node.names = {}
        return node

    def _weigh(self, densities: _EndedDensities, sites: Iterable[str], values: Visit, scored: Visit) -> None:
        for site in sites:
            logs = [0.0] * len(self.grammar.statistics)
            with suppress(NotYet, Refusal):
                self.grammar.weigh(logs, site, values, scored)
                key = site, values.span[0], 0
                while key in densities:
                    key = site, key[1], key[2] + 1
                densities[key] = logs

    def leaf(self, terminal: str, token: Pattern, place: int) -> Visit:
        leaf = Visit(self.grammar.steps[terminal], (place, place + 1))
        leaf.update(self.grammar.token(terminal, token, 0))
        return leaf


def _breaks_guard(node: Visit) -> bool:
    return not all(is_true(node[guard]) for guard in node.step.guards if guard in node)


def _heir_name(rule: str) -> tuple[str, ...]:
    """All the links of a bounded repeat inherit what it does."""
    return rule.partition("{")[:2]


def _topmost(nodes: Linked[Visit], count: int) -> tuple[list[Visit], Linked[Visit]]:
    """So many nodes from the left, and the stack below them."""
    taken: list[Visit] = []
    while nodes and len(taken) < count:
        node, nodes = nodes
        taken.append(node)
    return taken[::-1], nodes


class _Monitored(Progress):
    """`place` counts the tokens."""

    def __init__(
        self, evaluator: _Evaluator, plain: Progress, place: int, threads: list[_Thread], pending: _Pending
    ) -> None:
        super().__init__(plain.language, plain.states)
        self.evaluator = evaluator
        self.place = place
        self.threads = threads
        self.pending = pending

    def after(self, token: Pattern) -> Progress:
        grammar = self.language.grammar
        onward = self.evaluator.onward(self.threads, grammar.matching.get(token.symbols[0], grammar.others), self.place)
        threads = []
        for each in onward:
            leaf = self.evaluator.leaf(each.shift.terminal, token, self.place)
            threads.append(_Thread(each.shift.state, (leaf, each.nodes), each.inherited, each.classes))
        return _Monitored(self.evaluator, super().after(token), self.place + 1, threads, self._passed_on(onward))

    def _passed_on(self, onward: Sequence[_Onward]) -> _Pending:
        """The densities so far, by the ways on that have them."""
        if len(onward) == len(self.threads) == 1 and not onward[0].densities:
            return self.pending
        sharers: dict[object, list[int]] = {}
        logs: dict[object, list[float]] = {}
        for number, each in enumerate(onward):
            inherited = [(parents, own) for parents, own in self.pending.items() if each.parent in parents]
            for key, own in (*inherited, *each.densities.items()):
                sharers.setdefault(key, []).append(number)
                logs[key] = own
        pending: _Pending = {}
        for source, numbers in sharers.items():
            earlier = pending.get(frozenset(numbers))
            pending[frozenset(numbers)] = list(map(add, earlier, logs[source])) if earlier else logs[source]
        return pending

    @cached_property
    def _aheads(self) -> list[Weights[str]]:
        monitor = self.evaluator.monitor
        onward = self.evaluator.onward(self.threads, monitor.terminals, self.place)
        settled = self._passed_on(onward).get(frozenset(range(len(onward))), ())
        aheads = []
        for k, (follower, state) in enumerate(zip(self.language.followers, self.states)):
            shifts = [each.shift for each in onward if k in each.classes]
            logs = zip(shifts, monitor.parser.logs(shifts, follower, state, k))
            aheads.append(follower.semiring.gathered((shift.terminal, log + settled[k]) for shift, log in logs))
        return aheads

    def ahead(self, k: int) -> Weights[str]:
        return self._aheads[k]
