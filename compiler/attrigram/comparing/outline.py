"""One side of a comparison, in a form that a grammar file and a generated module both have."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from attrigram_templates.runtime.core.values import Matched


class Unknown(float):
    """A number that is free, or that cannot be worked out without running code. Its value is a stand-in."""

    text: str

    def __new__(cls, text: str, stand_in: float = 1e-3) -> "Unknown":
        number = super().__new__(cls, stand_in)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text


class Statement(NamedTuple):
    subject: str
    """What it speaks of, such as `rule S`. Changes to one subject are shown together."""
    meaning: Hashable
    """Equal for statements that differ only in layout."""
    text: str


@dataclass
class Outline:
    """One grammar. Repeats are rules, and the statistics have the keys that they have in a module."""

    name: str
    statements: list[Statement] = field(default_factory=list)
    terminals: dict[str, Matched] = field(default_factory=dict)
    """The symbols that each matches, or `any`, `else` or those that it does not."""
    rules: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """The items of each rule's alternatives, by label. The first rule is the start."""
    classes: dict[str, dict[str, Any]] = field(default_factory=dict)
    cyclic: bool = False
    has_guards: bool = False
    has_rejections: bool = False
    engine: str = ""
    attributes: list[str] = field(default_factory=list)
    """Those of a result."""
    columns: dict[str, str | int] = field(default_factory=dict)
    """What a record holds for each token: `number`, `id`, or the size of a vector."""
    givens: dict[str, str | int] = field(default_factory=dict)
    """What it holds once."""
    sizes: dict[str, list[int]] = field(default_factory=dict)
    """For each density, how many numbers each of its attributes has. A module does not say."""
    has_features: bool = False
    """Whether the tokens that are matched may differ from those that a record brings."""
    part_labels: list[str] = field(default_factory=list)
    has_free_bounds: bool = False
    """Whether `fit` has still to choose the most of a repeat."""
