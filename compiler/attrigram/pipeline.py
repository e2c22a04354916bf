"""From grammar text to module text."""

from dataclasses import dataclass
from functools import cached_property

from attrigram.automata.plan import Plan, plans
from attrigram.core.comparability import check_comparable
from attrigram.core.cycles import check_cycles
from attrigram.core.edits import check_channels
from attrigram.core.lowering import lower
from attrigram.diagnostics import Diagnostic, Report, Source
from attrigram.emit.module import render
from attrigram.model.build import build_model
from attrigram.model.grammar import Model


@dataclass
class Compilation:
    model: Model
    plans: list[Plan]
    warnings: list[Diagnostic]

    @cached_property
    def text(self) -> str:
        return render(self.plans, self.model.decide)


def compile_sources(sources: list[Source], decide: str | None = None, engine: str | None = None) -> Compilation:
    """Raises `GrammarError`. It never runs the grammars' Python."""
    report = Report()
    model = build_model(sources, report, decide)
    report.stop_on_errors()
    grammars = [lower(grammar) for grammar in model.grammars]
    for grammar in grammars:
        check_comparable(grammar, report)
        check_cycles(grammar, report)
        check_channels(grammar, report)
    report.stop_on_errors()
    return Compilation(model, [next(plans(grammar, engine)) for grammar in grammars], report.diagnostics)
