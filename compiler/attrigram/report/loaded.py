"""What the reports read from a loaded module, whichever parts of the runtime it holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from attrigram.internals import engines_of, log_priors
from attrigram.report.normals import LEAST_SQUARES
from attrigram_templates.runtime.values import _attempt, _holds, _is_defined

_INDEXES = re.compile(r"(?<=\w)\[[\d,]+\]")


@dataclass(frozen=True)
class Member:
    """A class, as the module's `index`th and its grammar's `k`th."""

    name: str
    index: int
    grammar_name: str
    engine: Any
    k: int
    log_prior: float

    @property
    def grammar(self) -> Any:
        return self.engine.grammar

    @property
    def statistics(self) -> dict[str, Any]:
        found: dict[str, Any] = self.grammar.statistics[self.k]
        return found

    @property
    def is_least_squares(self) -> bool:
        return any(each[0][1] in LEAST_SQUARES for name in self.grammar.sites if (each := self.statistics.get(name)))


def members(module: ModuleType) -> list[Member]:
    engines = engines_of(module).items()
    homes = [(name, engine, k) for name, engine in engines for k in range(len(engine.grammar.statistics))]
    return [
        Member(module.CLASSES[i], i, name, engine, k, prior)
        for i, (prior, (name, engine, k)) in enumerate(zip(log_priors(module), homes))
    ]


def pattern_of(module: ModuleType, result: Any, member: Member) -> Any:
    """The tokens as the member's grammar read them; None if it could not."""
    if result._pattern is None or len(module.ENGINES) == 1:
        return result._pattern
    return result._pattern[list(module.ENGINES).index(member.grammar_name)]


def root_values(module: ModuleType, grammar: Any, pattern: Any, root: Any, defaults: bool = True) -> dict[str, Any]:
    """What a density at the root can read."""
    return {**root, **(module._givens(grammar, pattern, "{}", defaults) if getattr(grammar, "givens", None) else {})}


def applies(site: Any, values: Any) -> bool:
    """A condition that is undefined counts, since it rules the derivation out."""
    holds = site.when is None or _attempt(site.when, values)
    return _holds(holds) or not _is_defined(holds)


def numbers_of(attributes: Sequence[str], values: Any) -> dict[str, Any]:
    """The values by name, with each element of a vector on its own."""
    found: dict[str, Any] = {}
    for name in attributes:
        value = values[name]
        found |= {f"{name}[{i}]": x for i, x in enumerate(value)} if isinstance(value, list | tuple) else {name: value}
    return found


def family_of(name: str) -> str:
    """`s[3,4]` is of the family `s[*]`. A quoted symbol is of none."""
    return name if name.startswith("'") else _INDEXES.sub("[*]", name)


def unconditioned(site_name: str) -> str:
    return site_name.partition(" when ")[0]


def spelled(grammar: Any, name: str) -> str:
    """A terminal or a rule as trees show it."""
    return str(getattr(grammar, "spellings", {}).get(name, name))
