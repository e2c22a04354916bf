"""From grammar text to module text."""

from dataclasses import dataclass
from functools import cached_property

from attrigram.automata.plan import ENGINES, Plan, plans
from attrigram.core.comparability import check_comparable
from attrigram.core.cycles import check_cycles, check_empty_trees
from attrigram.core.edits import check_channels
from attrigram.core.lowering import lower
from attrigram.diagnostics import Diagnostic, GrammarError, Report, Source, listing
from attrigram.emit.module import ModelCode
from attrigram.memory import without_collection
from attrigram.model.build import DECISION_RULES, build_model
from attrigram.model.grammar import Model


@dataclass
class Compilation:
    model: Model
    plans: list[Plan]
    warnings: list[Diagnostic]

    @cached_property
    def code(self) -> ModelCode:
        """Raises `GrammarError` for a grammar that has still to be fitted."""
        fix = "fill it in from examples with `attrigram fit GRAMMAR DATA -o FITTED.asg`, and use that file"
        if gaps := [grammar.unfitted for grammar in self.model.grammars if grammar.unfitted]:
            raise GrammarError([Diagnostic("error", "not-fitted", message, span, fix) for message, span in gaps])
        with without_collection():
            return ModelCode.of(self.plans, self.model.decide, has_streams=not self.model.is_lean)

    @cached_property
    def text(self) -> str:
        """Of the standalone module."""
        with without_collection():
            return self.code.standalone()

    def module(self, runtime_package: str | None) -> str:
        return self.text if runtime_package is None else self.code.on_runtime(runtime_package)


def compile_sources(sources: list[Source], decide: str | None = None, engine: str | None = None) -> Compilation:
    """Raises `GrammarError`. It never runs the grammars' Python."""
    for name, value, known in ("decide", decide, DECISION_RULES), ("engine", engine, tuple(ENGINES)):
        if value is not None and value not in known:
            raise ValueError(f"`{name}` must be {listing(known, 'or')}, not {value!r}")
    report = Report()
    with without_collection():
        return compile_model(build_model(sources, report, decide), report, engine)


def compile_model(model: Model, report: Report, engine: str | None = None) -> Compilation:
    report.stop_on_errors()
    grammars = [lower(grammar) for grammar in model.grammars]
    for grammar in grammars:
        check_comparable(grammar, report)
        check_cycles(grammar, report)
        check_empty_trees(grammar, report)
        check_channels(grammar, report)
    report.stop_on_errors()
    return Compilation(model, [next(plans(grammar, engine)) for grammar in grammars], report.diagnostics)
