"""What the commands know about every generated module, beyond its public names."""

from types import ModuleType
from typing import Any

FAILURES = ("invalid", "too_large")
"""The statuses of a record that could not be scored."""


def engines_of(module: ModuleType) -> dict[str, Any]:
    """By the name of the grammar. The model of a single grammar is its engine."""
    return dict(zip(module.ENGINES, getattr(module._MODEL, "engines", [module._MODEL])))


def grammars_of(module: ModuleType) -> list[Any]:
    """The runtime's `_Grammar` objects."""
    return [engine.grammar for engine in engines_of(module).values()]


def root_attributes(module: ModuleType) -> list[str]:
    """The names that a result's `attributes` may have."""
    return list(dict.fromkeys(name for grammar in grammars_of(module) for name in grammar.attributes))


def log_priors(module: ModuleType) -> list[float]:
    """In the order of `CLASSES`."""
    return [prior for _, prior in module._PRIORS]
