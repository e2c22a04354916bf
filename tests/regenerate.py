"""Compiles the example grammars into generated/: `python -m tests.regenerate`."""

from pathlib import Path

import attrigram
from attrigram.diagnostics import Report
from attrigram.files import read_sources
from attrigram.model.build import build_model

ROOT = Path(__file__).parents[1]
GENERATED = ROOT / "generated"
RUNTIME = GENERATED / "runtime"
SOURCES = {
    path.name.partition(".")[0]: path for path in sorted((ROOT / "grammars").glob("*.asg"), key=lambda p: len(p.name))
}
"""Each example's fitted form, if it has one."""


def shares(name):
    """Whether an example is a model on the shared runtime, and not a single file."""
    return name not in ("chromosome", "traffic_fines")


def is_fitted(path):
    return ".fitted." in path.name or not any(g.unfitted for g in build_model(read_sources([path]), Report()).grammars)


if __name__ == "__main__":
    for name, grammar in SOURCES.items():
        if is_fitted(grammar):
            attrigram.compile(grammar, output=GENERATED / f"{name}.py", runtime=RUNTIME if shares(name) else None)
