"""Short ways to run a front end, a grammar or the command."""

import re
import subprocess
import sys
from functools import cache

import attrigram
from attrigram.data import tokens
from attrigram.diagnostics import Report
from attrigram.files import source_of
from attrigram.model.build import build_model
from tests.front_ends.drawings import SAMPLES, WRENCHES

GRAMMARS = SAMPLES.parent


@cache
def front(steps):
    model = build_model([source_of(f"grammar g\ninput {steps}\n", "g.asg")], Report())
    return tokens.front_of(model.grammars[0].input.steps)


def last_level(steps, **record):
    return tokens.read(front(steps), record).levels[-1]


def string_of(level):
    return "".join(level.names[code] for code in level.codes)


def true_wrenches():
    """The wrench grammar, with the sizes that the drawings have in place of fitted ones."""

    def classes(match):
        sizes = {label: each for label, each in WRENCHES.items() if len(each) == match[1].count(",") + 1}
        return "\n".join(f"class {label} {{ {match[1]} ~ normal(mean={list(each)}) }}" for label, each in sizes.items())

    return re.sub(r"class \* \{ (\(.*?\)) ~.*", classes, (GRAMMARS / "wrenches.asg").read_text())


@cache
def sizer(parameters=""):
    """A module that reports an object's area and its holes."""
    return attrigram.loads(
        f"""
        grammar sizer
        input contour(samples=12, {parameters})
        given area, hole_area
        terminal point = any
        rule S(size, holes) -> point+ {{ size = area; holes = hole_area }}
        """
    )


def command(*arguments, cwd=None):
    done = subprocess.run(
        [sys.executable, "-m", "attrigram", *map(str, arguments)], capture_output=True, text=True, cwd=cwd
    )
    assert "Traceback" not in done.stderr
    return done
