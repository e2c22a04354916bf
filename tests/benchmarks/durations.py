"""A hidden semi-Markov model on one long synthetic signal: three kinds of segment, with lengths up to 50."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import attrigram

from .harness import Row, duration, timed

HEAD = """grammar segments
terminal low(x) = any, mid(x) = any, high(x) = any
rule Recording -> (Low | Mid | High)+
shared { low.x ~ normal(0, 1); mid.x ~ normal(2, 1); high.x ~ normal(4, 1) }
"""
LENGTHS = {"Low": "poisson(12)", "Mid": "normal(25, 5)", "High": "gamma(8, 4)"}
SPELLINGS = {
    "a distribution on a bounded repeat": "rule {0} -> xs:{1}{{1,50}}\nshared {{ repeat {0}.{1}.xs ~ {2} }}\n",
    "a density on a count": "rule {0}(n) -> xs:{1}+ {{ n = count(xs) }} where n <= 50\nshared {{ {0}.n ~ {2} }}\n",
}


def measure(spelling, size):
    """Run in a process of its own, so that the peak of memory is this job's."""
    rng = np.random.default_rng(0)
    means = np.repeat(2 * rng.integers(0, 3, size // 8), rng.integers(8, 41, size // 8))[:size]
    samples = rng.normal(means).round(2).tolist()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "segments.asg"
        path.write_text(HEAD + "".join(SPELLINGS[spelling].format(k, k.lower(), d) for k, d in LENGTHS.items()))
        module = attrigram.load(path)
    tree, seconds = timed(lambda: module.recognize(x=samples).tree)
    assert tree.span == (0, size)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _apart(spelling, size):
    command = [sys.executable, "-m", __name__, spelling, str(size)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def run(options):
    for spelling in SPELLINGS:
        short, _ = _apart(spelling, 100_000)
        long, megabytes = _apart(spelling, 1_000_000)
        ours = f"{duration(long)}, {megabytes:.0f} MB"
        work = f"1,000,000 samples with the tree, by {spelling}"
        met = long < 20 and megabytes < 1000 and long < 12 * short
        yield Row(work, ours, f"100,000: {duration(short)}", f"{long / short:.1f}x", "20 s, 1 GB, about 10x", met)


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
