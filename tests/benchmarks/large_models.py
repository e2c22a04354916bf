"""Synthetic models with many numbers: the time to compile them, to import them without bytecode, and to score."""

import json
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import attrigram

from .harness import Row, duration, timed

PATTERNS, TOKENS = 200, 150
FIRST_CALL = """
import json, time, model
record = json.load(open("record.json"))
started = time.process_time()
assert model.recognize(**record).label
print(time.process_time() - started)
"""


def written(values):
    return json.dumps(np.round(values, 4).tolist())


def root_mixtures(rng, spread):
    """200 classes of 10 normals on 60 numbers, which a matrix makes from 600."""
    samples = rng.normal(size=(60, 180))
    lines = ["terminal t(x[10]) = any", "rule S -> t+", f"let W = {written(rng.normal(size=(60, 600)) / 25)}"]
    lines += ["measure z = dot(W, profile(x, 60))", f"let COV = {written(samples @ samples.T / 180)}"]
    for k in range(200):
        terms = [f"0.1 * normal(mean={written(rng.normal(size=60))}, {spread()})" for _ in range(10)]
        lines.append(f"class c{k} {{ z ~ {' + '.join(terms)} }}")
    return lines


def chains(rng, classes, states):
    lines = [f"terminal s[{states}](x[10]) = any", f"rule S -> (s[k]+ for k in {states})"]
    for k in range(classes):
        lines.append(f"class c{k} {{")
        for i in range(states):
            lines.append(f"repeat S.1.s[{i}]: {rng.uniform(0.2, 0.6):.4f}")
            lines.append(f"s[{i}].x ~ normal({written(rng.normal(size=10))}, {written(rng.uniform(0.5, 1, 10))})")
        lines.append("}")
    return lines


def in_new_process(code, folder):
    """What it prints, and its CPU time from start to end."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=folder)
    return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def run(options):
    rng = np.random.default_rng(0)
    models = {
        "200 mixtures, one `cov`": root_mixtures(rng, lambda: "cov=COV"),
        "200 mixtures, own `sd`": root_mixtures(rng, lambda: f"sd={written(rng.uniform(0.5, 1, 60))}"),
        "20 chains of 100 states": chains(rng, 20, 100),
        "200 chains of 24 states": chains(rng, 200, 24),
    }
    x, offsets = rng.normal(size=(PATTERNS * TOKENS, 10)), np.arange(PATTERNS + 1) * TOKENS
    for name, lines in models.items():
        with tempfile.TemporaryDirectory() as folder:
            grammar, module = Path(folder, "model.asg"), Path(folder, "model.py")
            grammar.write_text("\n".join(["grammar model", *lines]))
            Path(folder, "record.json").write_text(json.dumps({"x": x[:TOKENS].tolist()}))
            _, seconds = timed(partial(attrigram.compile, grammar, output=module))
            yield Row(f"{name}, compile", duration(seconds), goal="under 10 s", met=seconds < 10)
            seconds = min(in_new_process("import model", folder)[1] for _ in range(3))
            yield Row(f"{name}, import", duration(seconds), goal="under 0.5 s", met=seconds < 0.5)
            yield Row(f"{name}, first `recognize`", duration(float(in_new_process(FIRST_CALL, folder)[0])))
            score = partial(attrigram.load(module).recognize_arrays, None, offsets, x=x)
            seconds = min(timed(score)[1] for _ in range(2))
            yield Row(f"{name}, `recognize_arrays`", f"{duration(seconds / PATTERNS)} a pattern")
