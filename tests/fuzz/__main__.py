"""Fuzzes one target with atheris (`pip install atheris`): `python -m tests.fuzz TARGET [SECONDS]`.

Each new kind of failure is printed with its input, and the run goes on. An input that takes 60 s ends it.
"""

import random
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["attrigram"], exclude=["attrigram.automata", "attrigram.emit"]):
    from tests.fuzz.damage import damaged
    from tests.fuzz.targets import TARGETS


def main(name, seconds="180"):
    target, read_texts = TARGETS[name]
    texts, seen = read_texts(), set()

    def mutate(data, size, seed):
        rng = random.Random(seed)
        if rng.random() < 0.1:
            return atheris.Mutate(data, size)
        text = data.decode(errors="replace") if rng.random() < 0.5 else rng.choice(texts)
        return damaged(text, texts, rng).encode()[:size]

    def run(data):
        try:
            target(data.decode(errors="replace"))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := (type(error), place.filename, place.name)) not in seen:
                seen.add(kind)
                print(f"FAILED on {data!r}\n{traceback.format_exc(-4)}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, str(number)).write_text(text, encoding="utf-8")
        options = [f"-max_total_time={seconds}", "-timeout=60", "-max_len=5000", "-verbosity=0", "-print_final_stats=1"]
        atheris.Setup(
            [name, folder, f"-artifact_prefix={tempfile.gettempdir()}/", *options], run, custom_mutator=mutate
        )
        atheris.Fuzz()


main(*sys.argv[1:])
