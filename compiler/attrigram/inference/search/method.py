"""The search: for each front end, tries structures and measures and blends them; then writes the best blend."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from attrigram.diagnostics import listing
from attrigram.inference.outcome import Inferred
from attrigram.inference.search import automata, chains, densities, identification, templates
from attrigram.inference.search.blending import Blend, Blender, best_by_topic
from attrigram.inference.search.proposals import proposals, scalars
from attrigram.inference.search.survey import Survey, survey
from attrigram.inference.search.trial import STRUCTURE, Budget, Part, Trial
from attrigram.inference.search.unlabelled import describe
from attrigram.inference.search.views import View, first_view, later_views
from attrigram.inference.search.writing import grammar_text
from attrigram.learn.examples import natural_order
from attrigram.learn.fit import check_compiles
from attrigram.learn.training import Progress

_BETTER = 0.9
"""A later front end must have at most this share of the loss of an earlier one."""
_HOPELESS = 3.0
"""A front end with so many times the loss is the last of its shape to be tried."""
_CHEAP = 16
"""A proposal of so few numbers is tried whatever the budget."""
_NEGLIGIBLE = 4.0
"""With so little loss on all held-out examples together, no other front end is tried."""


def search(records: Sequence[Any], seconds: float, seed: int, progress: Progress) -> Inferred:
    found, budget = survey(records), Budget(seconds, progress)
    with np.errstate(all="ignore"):
        view = first_view(found, budget, seed)
        labels = sorted({record["label"] for record in found.records} - {None}, key=natural_order)
        index = {label: k for k, label in enumerate(labels)}
        trial = Trial(np.array([index.get(record["label"], 0) for record in found.records]), budget, seed)
        text, findings = (_classifier if len(labels) > 1 else describe)(found, view, trial, labels)
    if budget.refused:
        found.notes.append(f"the budget left {budget.refused} of the candidates untried; `--budget` allows more")
    check_compiles(text)
    return Inferred(text, len(found.records), findings, found.notes, sorted(found.skipped, key=lambda s: s.number))


def _classifier(found: Survey, first: View, trial: Trial, labels: list[str]) -> tuple[str, list[str]]:
    blender, findings = Blender(trial), [f"{len(labels)} classes"]
    if lone := [label for label, size in zip(labels, trial.sizes) if size == 1]:
        found.notes.append(f"a class of one example cannot be tested: {listing(lone, most=5)}")
    if trial.can_compare:
        findings[0] += f"; accuracy in {trial.count}-fold cross-validation:"
        view, blend = _best_view(found, first, blender, findings)
        blend = blender.settled(blend)
        verdict = (
            f"It got {blend.accuracy:.1%} right in the cross-validation that chose it, which is a little optimistic."
        )
    else:
        structures = [attempt() for _, _, attempt in islice(_structures(first, trial), 1)]
        view, blend = first, blender.evenly([*structures, *islice(_densities(first, trial), 1)])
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


def _best_view(found: Survey, first: View, blender: Blender, findings: list[str]) -> tuple[View, Blend]:
    best: tuple[View, Blend] | None = None
    trial, useless, hopeless = blender.trial, set[str](), set[str]()
    for view in chain([first], later_views(found, first, trial.budget, hopeless)):
        alone = blender.alone([*_densities(view, trial), *_identifications(view, trial)])
        blend = blender.best(alone)
        if best and blend.loss > _HOPELESS * best[1].loss:
            hopeless.add(view.front.shape)
        # Structures cost the most to try, so one that does not help ends the search among its sort.
        for sort, seconds, attempt in _structures(view, trial):
            if (
                sort not in useless
                and view.front.shape not in hopeless
                and trial.budget.allows(seconds, f"trying {sort}", 0.6)
            ):
                alone += blender.alone([part := attempt()])
                if part not in (blend := blender.best(alone)).parts:
                    useless.add(sort)
        alone.sort(key=lambda each: round(each.cost, 6))
        margin = "  " * bool(view.front.text)
        findings += [f"input {view.front.text}"] * bool(margin)
        findings += [f"{margin}{each.accuracy:6.1%}  {each.parts[0].title}" for each in best_by_topic(alone)]
        findings.append(f"{margin}{blend.accuracy:6.1%}  the best blend of these")
        if not best or blend.loss < _BETTER * best[1].loss - 1:
            best = view, blend
        if best[1].loss < _NEGLIGIBLE:
            break
    assert best
    return best


def _densities(view: View, trial: Trial) -> Iterator[Part]:
    offered = list(proposals(view))
    columns = iter(view.measure([text for proposal in offered for text in proposal.parts.values()]))
    for i, proposal in enumerate(offered):
        values = np.column_stack([next(columns) for _ in proposal.parts])
        if abs(values).max() < 1e100 and np.ptp(values, axis=0).any():
            seconds = densities.seconds(trial, values.shape[1])
            if trial.budget.allows(
                seconds, f"measuring {proposal.topic}", 0.25 if i and values.shape[1] > _CHEAP else np.inf
            ):
                yield from densities.density_parts(trial, proposal, values)


def _identifications(view: View, trial: Trial) -> list[Part]:
    usable = [each for each in scalars(view) if each.column.dtype == object or abs(each.column).max() < 1e100]
    allows, seconds = trial.budget.allows, identification.seconds
    paces = [p for p in identification.paces(trial) if allows(seconds(trial, len(usable), p), "identifying", 0.4)]
    return identification.identification_parts(trial, usable, paces) if paces else []


def _structures(view: View, trial: Trial) -> Iterator[tuple[str, float, Callable[[], Part]]]:
    """Each with its sort, and about how long it takes."""
    if templates.suit(view, trial):
        yield "templates", templates.seconds(view, trial), lambda: templates.Templates(view, trial).part()
    for threshold in automata.THRESHOLDS if automata.suit(view, trial) and trial.can_compare else ():
        yield "state merging", automata.seconds(view, trial), partial(automata.part, view, trial, threshold)
    for form in chains.chains(view, trial):
        sort = f"a {type(form).__name__.lower()} on the {view.front.shape}"
        yield sort, chains.seconds(view, trial, form), partial(chains.part, view, trial, form)
