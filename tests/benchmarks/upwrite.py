"""From ink to decision through four levels: one synthetic cube, and growth up to a million points."""

import math

import numpy as np

import attrigram
from tests.upwrite.drawings import ink, solid

from .harness import GRAMMARS, Row, duration, timed

SIZES = (10_000, 100_000, 1_000_000)
TILED = """
grammar tiled
input points(size=0) -> ball(radius=8) -> link(spread=1.5, shortest=30) -> faces(gap=40) -> all()
terminal whole(parts) = any
rule Sheet(parts) -> whole
"""


def best(module, points, rounds):
    runs = [timed(lambda: module.recognize(points=points)) for _ in range(rounds)]
    return runs[0][0], min(seconds for _, seconds in runs)


def growth_row(work, module, inputs, check):
    seconds = []
    for points in inputs:
        result, spent = best(module, points, 2)
        assert check(result, points), result
        seconds.append(spent)
    costs = [spent / (len(points) * math.log(len(points))) for spent, points in zip(seconds, inputs)]
    ratio = max(costs[1:]) / costs[0]
    times = ", ".join(map(duration, seconds))
    return Row(f"{work}: 10^4, 10^5 and 10^6 points", times, "n log n", f"{ratio:.2f}x", "at most 1.25x", ratio <= 1.25)


def run(options):
    module, rng = attrigram.load(GRAMMARS / "polyhedra.fitted.asg"), np.random.default_rng(0)
    cube = ink(solid("cube", 0.2, wobble=1, width=3))

    def dense(size):
        return cube[rng.integers(len(cube), size=size)] + rng.uniform(-0.5, 0.5, (size, 2))

    result, seconds = best(module, dense(2000).tolist(), 20)
    assert result.label == "cube"
    yield Row("A cube of 2,000 ink points", duration(seconds), goal="under 20 ms", met=seconds < 0.02)
    yield growth_row("One cube, ever denser", module, list(map(dense, SIZES)), lambda result, _: result.label == "cube")
    sheets = [np.concatenate([dense(1000) + [i % 32 * 300, i // 32 * 300] for i in range(n // 1000)]) for n in SIZES]
    yield growth_row(
        "Ever more cubes", attrigram.loads(TILED), sheets, lambda r, points: r.attributes["parts"] > len(points) / 400
    )
