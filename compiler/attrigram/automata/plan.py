"""Chooses the cheapest exact engine for a grammar, and keeps the reasons."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from attrigram.automata.analysis import Analysis, Unsuited
from attrigram.automata.chart import build_chart
from attrigram.automata.dfa import build_dfa
from attrigram.automata.finite import build_finite
from attrigram.automata.lr import build_lr
from attrigram.automata.regular import Edge
from attrigram.automata.silent import build_silent, long_silent_chains, plainly_ambiguous
from attrigram.automata.trellis import build_trellis
from attrigram.automata.walks import walk_edges
from attrigram.core.counts import cut_by_guards
from attrigram.model.grammar import Grammar


@dataclass(frozen=True)
class Engine:
    title: str
    build: Callable[[Analysis], tuple[Any, str, str]]
    """The tables, why the engine suits the grammar, and how its cost grows. It raises `Unsuited` otherwise."""
    gives_way: Callable[[Analysis], str] = lambda analysis: ""
    """A reason to go on to a later engine at once, if there is one. It does not count where this one is asked for."""


@dataclass
class Plan:
    grammar: Grammar
    """Lowered."""
    engine: str
    tables: Any
    reason: str
    cost: str
    refusals: dict[str, str] = field(default_factory=dict)
    """Why each faster engine cannot run the grammar."""


def _forest(analysis: Analysis) -> tuple[list[Edge], str, str]:
    cost = "at most cubic in the tokens"
    if edges := walk_edges(analysis):
        cost = "linear in the tokens, times the different values that the scored attributes can have at one token"
    elif analysis.grammar.best:
        cost += ", times K"
    elif analysis.nonlocal_factor:
        cost += " while the derivations of a span agree on the attributes that are scored, and more where they differ"
    return edges, "it runs every grammar", f"{cost}; a pattern past the limit of work is `too_large`"


ENGINES = {
    "finite": Engine("the DFA, as straight-line code", build_finite),
    "dfa": Engine("the table-driven DFA", build_dfa, plainly_ambiguous),
    "lr": Engine("the LR parser", build_lr, plainly_ambiguous),
    "trellis": Engine("the NumPy trellis", build_trellis, long_silent_chains),
    "silent": Engine("the trellis with silent states", build_silent),
    "chart": Engine("the NumPy chart", build_chart),
    "forest": Engine("the general forest", _forest),
}


def _with_cuts(analysis: Analysis, engine: str) -> Analysis:
    """An engine that tries many parses spares those that a guard on a count would end, unless it loses its walk."""
    grammar = cut_by_guards(analysis.grammar)
    if grammar is analysis.grammar:
        return analysis
    cut = Analysis(grammar)
    return analysis if engine == "forest" and not walk_edges(cut) and walk_edges(analysis) else cut


def plans(grammar: Grammar, only: str | None = None) -> Iterator[Plan]:
    """A plan for each engine that can run a lowered grammar, cheapest first."""
    analysis = Analysis(grammar)
    refusals: dict[str, str] = {}
    for name, engine in ENGINES.items():
        if only in (None, name):
            try:
                own = _with_cuts(analysis, name) if name in ("trellis", "forest") else analysis
                if not only and (reason := engine.gives_way(own)):
                    raise Unsuited(reason)
                yield Plan(own.grammar, name, *engine.build(own), dict(refusals))
            except Unsuited as refusal:
                if name != "silent" or str(refusal) != refusals.get("trellis"):  # which says it already
                    refusals[name] = str(refusal)
    if only in refusals:
        raise Unsuited(refusals[only])
