"""State merging on synthetic strings of random five-state automata, against AALpy's Alergia."""

from functools import partial
from statistics import median

from aalpy.learning_algs import run_Alergia

import attrigram
from tests.inference.automata import difference, random_automaton, read_automaton, strings_of

from .harness import Row, duration, timed

STRINGS, AUTOMATA, RACES = 5_000, 100, 20
SEEDS = range(1_000, 1_000 + AUTOMATA)


def alergia_runs(strings):
    """AALpy has no automaton that can end, so the end is one more symbol. Either of two kinds can hold the rest."""
    chain = [["^", *string, "$"] for string in strings]
    mealy = [[("next", symbol) for symbol in [*string, "$"]] for string in strings]
    return [partial(run_Alergia, chain, "mc"), partial(run_Alergia, mealy, "smm")]


def run(options):
    for symbols in 2, 4, 10, 26:
        errors, times = [], []
        for seed in SEEDS:
            automaton = random_automaton(seed, symbols)
            strings = strings_of(automaton, STRINGS, seed)
            infer = partial(attrigram.infer, [{"symbols": string} for string in strings], method="states")
            errors.append(difference(automaton, read_automaton(infer().text)))
            if len(times) < RACES:
                times.append((min(timed(infer)[1] for _ in range(2)), min(timed(r)[1] for r in alergia_runs(strings))))
        exact = [error for error in errors if error is not None]
        yield Row(
            f"{symbols} symbols, recovered", f"{len(exact)} of {AUTOMATA}; median worst error {median(exact):.3f}"
        )
        ours, theirs = (sum(column) / RACES for column in zip(*times))
        ratios = sorted(peer / own for own, peer in times)
        ratio = f"{theirs / ours:.1f}x (each from {ratios[0]:.1f}x to {ratios[-1]:.1f}x, median {median(ratios):.1f}x)"
        peer = f"AALpy {duration(theirs)}"
        yield Row(f"{symbols} symbols, `infer`", duration(ours), peer, ratio, "at least 2x", theirs >= 2 * ours)
