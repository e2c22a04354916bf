"""Tries the parts that suit each front end, as far as the budget goes, and finds the best blend of them."""

from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from attrigram.inference.search import automata, chains, densities, identification, templates
from attrigram.inference.search.blending import Blend, Blender, best_by_topic
from attrigram.inference.search.proposals import proposals
from attrigram.inference.search.scalars import scalars
from attrigram.inference.search.trial import Part, Trial
from attrigram.inference.search.views import View

_BETTER = 0.9
"""A later front end must have at most this share of the loss of an earlier one."""
_HOPELESS = 3.0
"""A front end with so many times the loss is the last of its shape to be tried."""
_LARGEST = 1e100
_CHEAP = 16
"""A proposal of so few numbers is tried whatever the budget."""
_NEGLIGIBLE = 4.0
"""With so little loss on all held-out examples together, no other front end is tried."""

Key = tuple[str, int]
"""A front end, and a structure's place among those that suit it."""


class Comparison:
    """`only` confines it to some of the structures, by their keys."""

    def __init__(self, blender: Blender, only: Container[Key] | None = None) -> None:
        self.blender, self.trial, self.only = blender, blender.trial, only
        self.keys: dict[Part, Key] = {}
        self.findings: list[str] = []
        self.hopeless: set[str] = set()
        """Shapes of front ends."""
        self._useless: set[str] = set()
        """Sorts of structures."""

    def best(self, views: Iterable[View]) -> tuple[View, Blend]:
        best: tuple[View, Blend] | None = None
        for view in views:
            groups = chain(_densities(view, self.trial), _identifications(view, self.trial))
            alone = best_by_topic([each for parts in groups for each in best_by_topic(self.blender.alone(parts))])
            blend = self.blender.best(alone)
            if best and blend.loss > _HOPELESS * best[1].loss:
                self.hopeless.add(view.front.shape)
            else:
                blend = self._with_structure(view, alone, blend)
            self._note(view, alone, blend)
            if not best or blend.loss < _BETTER * best[1].loss - 1:
                best = view, blend
            if best[1].loss < _NEGLIGIBLE:
                break
        assert best
        return best

    def _with_structure(self, view: View, alone: list[Blend], blend: Blend) -> Blend:
        """Structures cost the most to try, so one that does not help ends the search among its sort."""
        for place, (sort, seconds, attempt) in enumerate(_structures(view, self.trial)):
            if self.only is not None and (view.front.text, place) not in self.only:
                continue
            if sort not in self._useless and self.trial.budget.allows(seconds, f"trying {sort}", 0.6):
                part = attempt()
                self.keys[part] = view.front.text, place
                alone += self.blender.alone([part])
                blend = self.blender.best(alone)
                if part not in blend.parts:
                    self._useless.add(sort)
        return blend

    def _note(self, view: View, alone: list[Blend], blend: Blend) -> None:
        margin = "  " * bool(view.front.text)
        titled = [*((each, each.parts[0].title) for each in best_by_topic(alone)), (blend, "the best blend of these")]
        self.findings += [f"input {view.front.text}"] * bool(margin)
        self.findings += [f"{margin}{each.loss / len(self.blender.rows):6.3f}  {title}" for each, title in titled]


def usual_parts(view: View, trial: Trial) -> list[Part]:
    """The likeliest structure and the likeliest measure, for when nothing can be compared."""
    structures = [attempt() for _, _, attempt in islice(_structures(view, trial), 1)]
    return structures + next(_densities(view, trial), [])


def _densities(view: View, trial: Trial) -> Iterator[list[Part]]:
    for i, proposal in enumerate(proposals(view)):
        values = np.column_stack(view.measure(list(proposal.parts.values())))
        if abs(values).max() < _LARGEST and np.ptp(values, axis=0).any():
            share = 0.25 if i and values.shape[1] > _CHEAP else np.inf
            if trial.budget.allows(densities.seconds(trial, values.shape[1]), f"measuring {proposal.topic}", share):
                yield densities.density_parts(trial, proposal, values)


def _identifications(view: View, trial: Trial) -> Iterator[list[Part]]:
    if paces := identification.paces(trial):
        usable = [each for each in scalars(view) if each.column.dtype == object or abs(each.column).max() < _LARGEST]
        allows, seconds = trial.budget.allows, identification.seconds
        if paces := [pace for pace in paces if allows(seconds(trial, len(usable), pace), "identifying", 0.4)]:
            yield identification.identification_parts(trial, usable, paces)


def _structures(view: View, trial: Trial) -> Iterator[tuple[str, float, Callable[[], Part]]]:
    """Each with its sort, and about how long it takes."""
    if templates.suit(view, trial):
        yield "templates", templates.seconds(view, trial), lambda: templates.Templates(view, trial).part()
    for threshold in automata.THRESHOLDS if automata.suit(view, trial) and trial.can_compare else ():
        yield "state merging", automata.seconds(view, trial), partial(automata.part, view, trial, threshold)
    for form in chains.chains(view, trial):
        sort = f"a {type(form).__name__.lower()} on the {view.front.shape}"
        yield sort, chains.seconds(view, trial, form), partial(chains.part, view, trial, form)
