"""A density as `fit` holds it: a mixture of parts, for one class or for all, and for one value of `by`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from attrigram.learn.categoricals import Categorical, in_order
from attrigram.learn.clusters import clusters, coordinates_of
from attrigram.learn.corpus import Evidence, log
from attrigram.learn.normals import Correlated, Normal
from attrigram.learn.parameters import NOTHING, Parameter, Step
from attrigram.learn.parts import Lesson, Part
from attrigram.learn.points import Array, Key, Points, Sample, mass, pooled
from attrigram.learn.shares import Shares, fit_shares
from attrigram.learn.univariate import Univariate
from attrigram.model.grammar import Component, Density, Grammar


class Mixture:
    def __init__(self, parts: list[Part], refit: bool) -> None:
        self.parts = parts
        given = {i: part.component.weight for i, part in enumerate(parts) if part.component.weight}
        self.weights = Shares.of(list(given), given, refit) if given else Shares([0], Parameter.open([1], 0))
        self.is_free = any(parameter.is_free for parameter in self.every_parameter())
        self.is_ready = not any(p.lacks_start for part in parts for p in part.every_parameter())
        """Whether its numbers mean anything yet. Until then it is flat."""

    def every_parameter(self) -> Iterator[Parameter]:
        yield self.weights.parameter
        yield from (parameter for part in self.parts for parameter in part.every_parameter())

    def logs(self, points: Points) -> Array:
        if not self.is_ready:
            return log(np.any([part.support(points) for part in self.parts], axis=0))
        if len(self.parts) == 1:
            return self.parts[0].logs(points)
        peaks, terms = self._terms(points)
        return peaks + log(terms.sum(axis=0))

    def _terms(self, points: Points) -> tuple[Array, Array]:
        shares = log(self.weights.values / self.weights.values.sum())
        terms = np.array([part.logs(points) for part in self.parts]) + shares[:, None]
        peaks = np.maximum(terms.max(axis=0), -1e300)
        return peaks, np.exp(np.maximum(terms - peaks, -700)) * (terms > -np.inf)

    def divide(self, sample: Sample, chance: np.random.Generator | None) -> list[Sample]:
        """Each part's share of a sample."""
        if len(self.parts) == 1 or not sample:
            return [sample] * len(self.parts)
        terms = [self._terms(points)[1] for points, _ in sample] if self.is_ready else self._guess(sample, chance)
        shares = [each / np.maximum(each.sum(axis=0), 1e-300) for each in terms]
        return [[(p, w * each[i]) for (p, w), each in zip(sample, shares)] for i in range(len(self.parts))]

    def _guess(self, sample: Sample, chance: np.random.Generator | None) -> list[Array]:
        """Parts with no start each take a cluster of the points; the others take an even share."""
        terms = np.array([np.concatenate([part.support(points) for points, _ in sample]) for part in self.parts], float)
        blank = [i for i, part in enumerate(self.parts) if all(p.lacks_start for p in list(part.every_parameter())[:1])]
        if len(blank) > 1:
            rows = coordinates_of([points for points, _ in sample], isinstance(self.parts[blank[0]], Categorical))
            found = clusters(rows, np.concatenate([weights for _, weights in sample]), len(blank), chance)
            terms[blank] *= len(blank) * (found == np.arange(len(blank))[:, None]) + 1e-3
        return np.split(terms, np.cumsum([points.size for points, _ in sample])[:-1], axis=1)


@dataclass(eq=False)
class Law:
    grammar: Grammar
    density: Density
    classes: list[int]
    refit: bool
    decide: str
    cases: dict[Key, Mixture] = field(default_factory=dict)
    """For each value of `by` that the examples have."""
    count: float = 0.0

    def __post_init__(self) -> None:
        self.site = self.density.site
        self.general = self._mixture()
        """For every value that is not among the cases."""
        self.power = float(self.density.power.value) if self.density.power else 1.0

    def _mixture(self) -> Mixture:
        return Mixture([self._part(component) for component in self.density.components], self.refit)

    def _part(self, component: Component) -> Part:
        attributes, terminal = self.grammar.attributes_of(self.site.owner), self.grammar.terminals.get(self.site.owner)
        if component.family == "categorical":
            symbols = terminal.symbols if terminal and self.site.attributes == ("symbol",) else ()
            return Categorical(component, [(symbol,) for symbol in symbols], self.refit)
        if component.family not in ("normal", "lognormal"):
            return Univariate(component, self.refit)
        kind = Correlated if component.parameters.keys() & {"cov", "corr"} else Normal
        return kind(
            component, sum(attributes[name].type.size or 1 for name in self.site.attributes), self.refit, self.decide
        )

    @property
    def mixtures(self) -> list[Mixture]:
        return [*self.cases.values(), self.general]

    @property
    def family(self) -> tuple[str, tuple[str, ...]]:
        """Laws with the same family are pooled for smoothing."""
        return self.site.owner.partition("[")[0], self.site.attributes

    def logs(self, points: Points) -> Array:
        logs = self.general.logs(points)
        for code, key in enumerate(points.groups.keys) if self.cases else ():
            if key in self.cases:
                logs = np.where(points.groups.codes == code, self.cases[key].logs(points), logs)
        return logs if points.is_plain else np.where(points.active, logs, np.where(points.barred, -np.inf, 0.0))

    def penalty(self) -> float:
        mixtures = self.cases.values() or [self.general]
        return sum(m.weights.penalty() + sum(part.penalty() for part in m.parts) for m in mixtures if m.is_ready)

    def samples(self, sample: Sample, step: Step) -> Iterator[tuple[Mixture, Sample, bool]]:
        """What each mixture learns from, and whether the likelihood uses it."""
        if self.site.by:
            split: dict[Key, Sample] = {}
            for points, weights in sample:
                for code, key in enumerate(points.groups.keys):
                    split.setdefault(key, []).append((points, weights * (points.groups.codes == code)))
            if step.aims:
                seen = sorted((key for key, own in split.items() if mass(own) > 1e-6), key=in_order)
                self.cases = {key: self.cases.get(key) or self._mixture() for key in seen}
            yield from ((mixture, split.get(key, []), True) for key, mixture in self.cases.items())
        yield self.general, sample, not self.cases


def fit_laws(laws: Sequence[Law], evidence: Sequence[Evidence], step: Step, chance: np.random.Generator | None) -> None:
    """For laws of one family."""
    samples = [[each for k in law.classes for each in evidence[k].samples.get(law.site.name, [])] for law in laws]
    lessons: dict[tuple[type[Part], str], list[Lesson[Part]]] = {}
    weights: dict[str, list[tuple[Shares, Array, bool]]] = {}
    fitted, lent = [], dict[str, Sample]()
    for law, own in zip(laws, samples):
        law.count, is_borrowed = mass(own), False
        if law.count <= NOTHING and step.aims:
            # A class that never uses a density gets that of the classes that do.
            if (name := law.site.name) not in lent:
                alike = [each for other, sample in zip(laws, samples) if other.site.name == name for each in sample]
                lent[name] = pooled(law.site, alike)
            own = [(points, used * (law.general.logs(points) > -np.inf)) for points, used in lent[name]]
            is_borrowed = True
        for mixture, sample, is_counted in law.samples(own, step) if not is_borrowed else [(law.general, own, False)]:
            if not mixture.is_free or (not mixture.is_ready and mass(sample) <= NOTHING):
                continue
            divided = mixture.divide(sample, chance)
            for part, share in zip(mixture.parts, divided):
                lesson = Lesson(part, _restrained(part, share), law.site.name, is_counted)
                lessons.setdefault((type(part), part.component.family), []).append(lesson)
            if len(divided) > 1:
                counts = np.array([max(mass(share), 0.0) for share in divided])
                mixture.weights.pseudo_counts = 0.5 * step.smoothing * (mixture.weights.parameter.modes > 0)
                weights.setdefault(law.site.name, []).append((mixture.weights, counts, is_counted))
            fitted.append(mixture)
    for (kind, _), some in lessons.items():
        kind.fit(some, step)
    for group in weights.values():
        fit_shares([each[0] for each in group], [each[1] for each in group], step, [each[2] for each in group])
    for mixture in fitted:
        mixture.is_ready = True


def _restrained(part: Part, sample: Sample) -> Sample:
    """Weakens the negative weights of the conditional objective until they leave most of the count and spread."""
    is_negative = [bool(weights[:1].size and weights.sum() < 0) for _, weights in sample]
    if not any(is_negative) or isinstance(part, Categorical):
        return sample
    own = [each for each, negative in zip(sample, is_negative) if not negative]
    if mass(own) <= NOTHING:
        return own
    least = 0.3 * _scatter(own)
    for strength in (1.0, 0.7, 0.5, 0.3, 0.15, 0.05):
        mixed = [(p, w * strength if negative else w) for (p, w), negative in zip(sample, is_negative)]
        if mass(mixed) > 0.3 * mass(own):
            spare = _scatter(mixed) - least
            if np.linalg.eigvalsh(spare if isinstance(part, Correlated) else np.diag(np.diagonal(spare)))[0] >= 0:
                return mixed
    return own


def _scatter(sample: Sample) -> Array:
    x = np.concatenate([points.numbers[:, weights != 0] for points, weights in sample], axis=1)
    w = np.concatenate([weights[weights != 0] for _, weights in sample])
    known = np.isfinite(x)
    centre = np.where(known, x, 0) @ w / np.maximum(known @ w, NOTHING)
    gaps = np.where(known, x - centre[:, None], 0)
    return (gaps * w) @ gaps.T
