"""Compiles the example grammars into generated/: `python -m tests.regenerate`."""

from pathlib import Path

import attrigram

ROOT = Path(__file__).parents[1]
GENERATED = ROOT / "generated"
RUNTIME = GENERATED / "runtime"


def shares(name):
    """Whether an example is a model on the shared runtime, and not a single file."""
    return name not in ("chromosome", "traffic_fines")


if __name__ == "__main__":
    for module in sorted(GENERATED.glob("*.py")):
        fitted = ROOT / "grammars" / f"{module.stem}.fitted.asg"
        grammar = fitted if fitted.exists() else ROOT / "grammars" / f"{module.stem}.asg"
        attrigram.compile(grammar, output=module, runtime=RUNTIME if shares(module.stem) else None)
