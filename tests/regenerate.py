"""Compiles the example grammars into generated/: `python -m tests.regenerate`."""

from pathlib import Path

import attrigram

ROOT = Path(__file__).parents[1]

if __name__ == "__main__":
    for module in sorted((ROOT / "generated").glob("*.py")):
        fitted = ROOT / "grammars" / f"{module.stem}.fitted.asg"
        attrigram.compile(fitted if fitted.exists() else ROOT / "grammars" / f"{module.stem}.asg", output=module)
