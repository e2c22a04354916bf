"""Times contenders against each other, once it has checked that they give the same answers."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

GRAMMARS = Path(__file__).parents[2] / "grammars"


@dataclass
class Contender:
    """`run` is timed and does all the work. `answer` only reshapes its output into the array that is compared."""

    name: str
    run: Callable
    answer: Callable = np.asarray


@dataclass
class Row:
    work: str
    ours: str
    compared_with: str = ""
    ratio: str = ""
    goal: str = ""
    met: bool = True

    def markdown(self):
        verdict = ("yes" if self.met else "NO") if self.goal else ""
        return f"| {self.work} | {self.ours} | {self.compared_with} | {self.ratio} | {self.goal} | {verdict} |"


def timed(run):
    """Return the output and the CPU seconds, which other processes disturb less than they do the clock."""
    gc.collect()
    gc.freeze()  # so that nobody pays for the collector's walks over another contender's prepared input
    try:
        started = time.process_time()
        output = run()
        return output, time.process_time() - started
    finally:
        gc.unfreeze()


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def race(work, peers, ours, count, unit, rounds=3):
    """Yield a row for each (contender, floor) of `ours`: its best time against that of the fastest peer."""
    contenders = [*peers, *(contender for contender, _ in ours)]
    times = {contender.name: [] for contender in contenders}
    expected = None
    for _ in range(rounds):
        for contender in contenders:  # interleaved, so that a slow spell of the machine hits all alike
            for _ in range(2):  # the second run finds its memory mapped, as in a program that works through batches
                output = None
                output, seconds = timed(contender.run)
                times[contender.name].append(seconds)
            answer = contender.answer(output)
            del output
            expected = answer if expected is None else expected
            message = f"{work}: {contender.name} disagrees with {peers[0].name}"
            np.testing.assert_allclose(answer, expected, rtol=1e-9, atol=1e-7, equal_nan=False, err_msg=message)
    best = {name: min(seconds) / count for name, seconds in times.items()}
    ranked = sorted((peer.name for peer in peers), key=best.get)
    peer_times = "; ".join(f"{name} {duration(best[name])}" for name in ranked)
    for contender, floor in ours:
        seconds = best[contender.name]
        ratio = best[ranked[0]] / seconds
        yield Row(
            f"{work}, {contender.name}",
            f"{duration(seconds)} a {unit}",
            peer_times,
            f"{ratio:.1f}x",
            f"at least {floor}x",
            ratio >= floor,
        )


def encode(module, strings):
    """The `codes` and `offsets` that `recognize_arrays` takes."""
    index = {symbol: code for code, symbol in enumerate(module.SYMBOLS)}
    codes = np.array([index[symbol] for string in strings for symbol in string])
    return codes, np.cumsum([0, *map(len, strings)])
