"""One class's score for one pattern, as a list of logs that add up to it. The module supplies every factor."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from attrigram.core.lowering import is_repeat
from attrigram.data.results import shown
from attrigram.model.grammar import INSERTED
from attrigram.report.loaded import Member, applies, numbers_of, root_values, spelled
from attrigram.report.normals import Normals
from attrigram_templates.runtime.core.derivations import factors_of
from attrigram_templates.runtime.core.trees import edits_of, tree_of

_ROUNDING = 1e-9


@dataclass
class Factor:
    kind: str
    """prior, rule, repeat, guard, edit, rotation, density or others."""
    name: str
    log: float
    note: str = ""
    tokens: Sequence[int] = ()
    """Those that it is about, if it is about particular ones."""
    parts: list["Factor"] = field(default_factory=list)
    """For a density, the share of each number."""


@dataclass
class Account:
    member: Member
    pattern: Any
    score: float
    """The log of the prior times the likelihood."""
    factors: list[Factor]
    tree: Any
    edits: list[dict[str, Any]]

    def by_token(self) -> Any:
        logs = np.zeros(len(self.pattern[0]))
        for factor in self.factors:
            for token in factor.tokens:
                logs[token] += factor.log / len(factor.tokens)
        return logs


def account_of(member: Member, pattern: Any, log_likelihood: float, visits: list[Any]) -> Account:
    """`visits` are the class's heaviest derivation; or, if it has none, one that shows what rules it out."""
    grammar = member.grammar
    factors = list(_Reader(member, pattern, visits).factors())
    rest = log_likelihood - math.fsum(factor.log for factor in factors)
    if log_likelihood == -math.inf:
        factors += [Factor("others", "the derivations that count", rest, "none has a weight")] * (rest == rest)
    elif abs(rest) > _ROUNDING * max(1, abs(log_likelihood)):
        name = "other derivations" + " and rotations" * grammar.is_cyclic
        factors.append(Factor("others", name, rest, f"the heaviest has {100 * math.exp(-rest):.3g}%"))
    note = "equal under least squares" if member.is_least_squares else f"{math.exp(member.log_prior):.4g}"
    factors.insert(0, Factor("prior", "prior", member.log_prior, note))
    has_edits = grammar.allows_edits
    steps = [*(visit.step for visit in visits), f"rotate {visits[-1].span[0]}"]
    edits = edits_of(grammar, pattern, steps) if has_edits else []
    return Account(member, pattern, member.log_prior + log_likelihood, factors, tree_of(grammar, visits), edits)


class _Watched(list[Any]):
    """Knows which node a loop over it has reached, and so which node a factor belongs to."""

    current: Any = None

    def __iter__(self) -> Iterator[Any]:
        for self.current in super().__iter__():
            yield self.current
        self.current = None


class _Reader:
    def __init__(self, member: Member, pattern: Any, visits: list[Any]) -> None:
        self.member, self.grammar, self.pattern = member, member.grammar, pattern
        self.visits = _Watched(visits)
        self.root, self.scored = (root_values(self.grammar, pattern, visits[-1], d) for d in (True, False))
        self.normals = cache(lambda site: Normals.of(member.statistics[site]))

    def factors(self) -> Iterator[Factor]:
        for (kind, *about), logs in factors_of(self.grammar, self.pattern, self.visits):
            log = float(logs[self.member.k])
            if factor := self._named(kind, about, log if log > -math.inf else -math.inf, self.visits.current):
                yield factor

    def _named(self, kind: str, about: list[Any], log: float, visit: Any) -> Factor | None:
        """`kind` is the runtime's. A factor that says nothing gives None."""
        tokens = self._tokens(visit)
        if kind in ("density", "token density"):
            return self._density(about[0], log, visit, tokens)
        if kind == "alternative":
            rule, _, label = about[0].rpartition(".")
            if is_repeat(rule):
                return Factor("repeat", rule[:-1], log, label, tokens)
            return Factor("rule", rule, log, label, tokens) if log or self.grammar.rules[rule][1:] else None
        if not log:
            return None
        if kind == "guard":
            return Factor("guard", " of ".join(about), log, "fails")
        if kind == "rotation":
            return Factor("rotation", "rotation", log, f"one of {len(self.pattern[0])}")
        if kind == "limit":
            return Factor("edit", "limit", log, "too many edits") if log == -math.inf else Factor("edit", "none", log)
        edit, _, terminal = ("insert", "", "") if about[0] == INSERTED else about[0].rpartition(" ")
        return Factor("edit", edit or "none", log, spelled(self.grammar, terminal) if edit else "", tokens)

    def _tokens(self, visit: Any) -> list[int]:
        """A terminal's token, or those of the terminals that are a rule's own children."""
        size = len(self.pattern[0])
        nodes = () if visit is None or not size else visit.children or [visit]
        ends = (node.span for node in nodes if node.step not in self.grammar.productions)
        return [max(past - 1, 0) % size for _, past in ends]

    def _density(self, name: str, log: float, visit: Any, tokens: list[int]) -> Factor | None:
        site, values = self.grammar.sites[name], self.root if visit is None else visit
        if site.owner == INSERTED:
            values = {key: self.pattern[1][key][tokens[0]] for key in self.grammar.columns}
        if not self.member.statistics.get(name) or not applies(site, values):
            return None
        numbers = numbers_of(site.attributes, self.scored if visit is None else values)
        power = self.member.statistics.get(f"{name} power") or 1
        parts, component = self._parts(name, numbers, power) if log > -math.inf else ([], "")
        # A token's default is among its values, but is not scored.
        if not math.isclose(math.fsum(part.log for part in parts), log, rel_tol=1e-7, abs_tol=1e-7):
            parts, component = [], ""
        plain = [None if value != value else value for value in numbers.values()]
        notes = [parts[0].note if len(parts) == 1 else "" if parts else f"is {', '.join(map(shown, plain))}"]
        notes = notes + [component] if visit is None or site.owner in self.grammar.rules else []
        notes += [f"power {power:g}"] * (power != 1)
        return Factor("density", name, log, ", ".join(filter(None, notes)), tokens, parts if len(numbers) > 1 else [])

    def _parts(self, name: str, numbers: dict[str, Any], power: float) -> tuple[list[Factor], str]:
        """By the chain rule: each number's density, given those before it. Also the likeliest component."""
        normals = self.normals(name)
        present = [i for i, value in enumerate(numbers.values()) if value is not None and value == value]
        if not normals or not present or len(numbers) != normals.means.shape[1]:
            return [], ""
        names, point = zip(*(list(numbers.items())[i] for i in present))
        normals = normals.projected(np.eye(len(numbers))[present])
        with np.errstate(all="ignore"):
            running = normals.running_logs(np.array([point], float))[:, 0]
            logs = power * np.diff(np.logaddexp.reduce(running, axis=0), prepend=0)
        best, count = int(running[:, -1].argmax()), len(running)
        gaps = (point - normals.means[best]) / np.sqrt(np.diagonal(normals.covs[best]))
        unit = " off" if normals.family == "ulse" else " sd"
        parts = [
            Factor("number", n, log, f"{x:.4g} ({z:+.2f}{unit})")
            for n, x, z, log in zip(names, point, gaps, logs.tolist())
        ]
        return parts, f"component {best + 1} of {count}" if count > 1 else ""
