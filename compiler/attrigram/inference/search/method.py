"""The search, from records to the text of a grammar and an account of how it was found."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from attrigram.diagnostics import Report, listing
from attrigram.files import UserError, source_of
from attrigram.inference.outcome import Inferred
from attrigram.inference.search import automata, testing
from attrigram.inference.search.blending import Blender
from attrigram.inference.search.comparing import Comparison, usual_parts
from attrigram.inference.search.survey import Survey, survey
from attrigram.inference.search.trial import STRUCTURE, Budget, Trial
from attrigram.inference.search.unlabelled import describe
from attrigram.inference.search.views import View, first_view, later_views
from attrigram.inference.search.writing import grammar_text
from attrigram.learn.examples import natural_order
from attrigram.learn.fit import check_compiles
from attrigram.learn.folds import fingerprint, numbered
from attrigram.learn.training import Progress
from attrigram.model.build import build_model

MAX_CLASSES = 2000
_FEW = 500
"""With fewer examples, luck may choose the front end, so the test chooses it again."""


def search(records: Sequence[Any], seconds: float, seed: int, progress: Progress) -> Inferred:
    found, budget = survey(records), Budget(seconds, progress)
    if (count := len({record["label"] for record in found.records})) > MAX_CLASSES:
        raise UserError(f"there are {count:,} labels, and the limit is {MAX_CLASSES:,}: does `label` hold an id?")
    with np.errstate(all="ignore"):
        view = first_view(found, budget, seed)
        labels = sorted({record["label"] for record in found.records} - {None}, key=natural_order)
        index = {label: k for k, label in enumerate(labels)}
        truths = np.array([index.get(record["label"], 0) for record in found.records])
        trial = Trial(truths, budget, seed, numbered(fingerprint(pattern, view.columns) for pattern in view.patterns))
        text, findings = (_classifier if len(labels) > 1 else describe)(found, view, trial, labels)
    if budget.refused:
        found.notes.append(f"the budget left {budget.refused} of the candidates untried; `--budget` allows more")
    check_compiles(text)
    findings.append(f"reads {listing(f'`{name}`' for name in _fields(found, text))}")
    return Inferred(text, len(found.records), findings, found.notes, sorted(found.skipped, key=lambda s: s.number))


def _fields(found: Survey, text: str) -> list[str]:
    """Those of the records that a grammar reads."""
    grammar = build_model([source_of(text, "<inferred>")], Report()).grammars[0]
    declared = {*grammar.columns, *grammar.givens}
    return [found.kind] * (found.kind != "numbers") + [
        name for name in found.columns | found.givens if name in declared
    ]


def _classifier(found: Survey, first: View, trial: Trial, labels: list[str]) -> tuple[str, list[str]]:
    blender, findings = Blender(trial), [f"{len(labels)} classes"]
    if lone := [label for label, size in zip(labels, trial.sizes) if size == 1]:
        found.notes.append(f"a class of one example cannot be tested: {listing(lone, most=5)}")
    if trial.can_compare:
        comparison = Comparison(blender)
        view, blend = comparison.best(chain([first], later_views(found, first, trial.budget, comparison.hopeless)))
        blend = blender.settled(blend)
        findings[0] += f"; log loss in the {trial.count} folds that chose:"
        findings += comparison.findings
        rivals = [first] * (view is not first and len(trial.truths) < _FEW)
        structures = [comparison.keys[part] for part in blend.parts if part.topic == STRUCTURE]
        verdict = testing.verdict([*rivals, view], trial, structures)
    else:
        view, blend = first, blender.evenly(usual_parts(first, trial))
        verdict = "There were too few examples to cross-validate, so it is the usual choice for such data."
    if not blend.parts:
        found.notes.append("nothing that was tried tells the classes apart, so the commonest class always wins")
    if all(part.topic != STRUCTURE for part in blend.parts) and (common := automata.common(view, trial)):
        blend = replace(blend, parts=(common, *blend.parts), powers=np.append(1, blend.powers))
    findings += [f"chose{f' input {view.front.text}, with' * bool(view.front.text)}:"]
    findings += [f"  {part.title}" for part in blend.parts] + [verdict]
    trial.budget.spend(0, "writing")
    heading = f"Inferred from {len(trial.truths):,} examples of {len(labels)} classes by `attrigram infer`."
    return grammar_text(view, blend, labels, [heading, verdict]), findings
