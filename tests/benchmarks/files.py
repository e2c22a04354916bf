"""`attrigram run` on large files of synthetic chromosomes, as whole processes and by the clock."""

import filecmp
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks.harness import GRAMMARS, Row, duration

MANY, FEW, HEAVY = 2_000_000, 200_000, 5000
STRUCTURES = ["dbabcbabdbabcbab", "dbabcbabdaca", "dacadbabcbab"]
MODULE = GRAMMARS.parent / "generated" / "chromosome.py"
LOOP = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
ARRAYS = """import sys, chromosome, numpy as np, pyarrow.parquet as pq
table = pq.read_table(sys.argv[1])
_, offsets, text = table["symbols"].combine_chunks().buffers()
codes = np.zeros(256, np.uint8)
codes[[ord(symbol) for symbol in chromosome.SYMBOLS]] = range(len(chromosome.SYMBOLS))
length = table["length"].combine_chunks().flatten().to_numpy(zero_copy_only=False)
codes = codes[np.frombuffer(text, np.uint8)]
batch = chromosome.recognize_arrays(codes, np.frombuffer(offsets, np.int32), length=length)
assert (batch.label_index >= 0).all()
"""
# A child starts with its parent's peak memory, so a small process stands between.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
RUN = ["-m", "attrigram", "run"]


def write_chromosomes(folder):
    chance, schema = np.random.default_rng(0), None
    with (folder / "many.jsonl").open("w") as lines:
        for first in range(0, MANY, FEW):
            records = []
            for i, lengths in enumerate(chance.uniform(1, 5, (FEW, 16)).round(3).tolist(), first):
                symbols = STRUCTURES[i % 3]
                length = [value if symbol == "b" else None for symbol, value in zip(symbols, lengths)]
                records.append({"id": f"c{i}", "symbols": symbols, "length": length})
            lines.write(text := "".join(json.dumps(record) + "\n" for record in records))
            if schema is None:
                (folder / "few.jsonl").write_text(text)
                writer = pq.ParquetWriter(folder / "many.parquet", schema := pa.Table.from_pylist(records).schema)
            writer.write_table(pa.Table.from_pylist(records, schema))
    writer.close()


class Times(NamedTuple):
    clock: float
    cpu: float

    def __str__(self):
        return f"{duration(self.clock)} ({duration(self.cpu)} of CPU)"


def best_times(*commands, rounds=3):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(MODULE.parent), *sys.path])}
    times = [[] for _ in commands]
    for _ in range(rounds):
        for command, own in zip(commands, times):
            clock, cpu = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([sys.executable, *command], stdout=subprocess.DEVNULL, env=environment, check=True)
            own.append((time.perf_counter() - clock, sum(os.times()[2:4]) - cpu))
    return [Times(*map(min, zip(*own))) for own in times]


def peak_megabytes(data):
    return int(subprocess.check_output([sys.executable, "-c", PEAK, sys.executable, *RUN, MODULE, data])) / 1024


def run(_options):
    with tempfile.TemporaryDirectory() as name:
        write_chromosomes(folder := Path(name))
        lines, table = folder / "many.jsonl", folder / "many.parquet"
        many, few = peak_megabytes(lines), peak_megabytes(folder / "few.jsonl")
        work, compared = f"{MANY:,} records", f"{FEW:,} records {few:.0f} MB"
        yield Row(
            f"Memory, {work}", f"{many:.0f} MB", compared, f"{many / few:.2f}x", "at most 1.3x", many <= 1.3 * few
        )

        ours, loop = best_times([*RUN, MODULE, lines], ["-c", LOOP, lines])
        gain = loop.clock / ours.clock
        yield Row(f"JSON Lines, {work}", str(ours), f"`json.loads` loop {loop}", f"{gain:.2f}x", "above 1x", gain > 1)

        ours, arrays = best_times([*RUN, MODULE, table], ["-c", ARRAYS, table])
        compared, ratio = f"read and `recognize_arrays` {arrays}", ours.clock / arrays.clock
        yield Row(f"Parquet, {work}", str(ours), compared, f"{ratio:.2f}x the time", "at most 3x", ratio <= 3)

        chance, heavy = np.random.default_rng(0), folder / "rna.txt"
        heavy.write_text("".join("".join(chance.choice(list("acgu"), 200)) + "\n" for _ in range(HEAVY)))
        commands = [[*RUN, GRAMMARS / "rna.asg", heavy, "--jobs", jobs, "-o", folder / jobs] for jobs in "12"]
        one, two = best_times(*commands, rounds=2)
        assert filecmp.cmp(folder / "1", folder / "2", shallow=False)
        work, gain = f"`--jobs 2`, {HEAVY:,} RNAs of 200 bases", one.clock / two.clock
        yield Row(work, str(two), f"`--jobs 1` {one}", f"{gain:.2f}x", "at least 1.6x", gain >= 1.6)
