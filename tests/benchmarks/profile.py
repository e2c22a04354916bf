"""A Pfam profile on the proteins of a genome, both from pyhmmer's package, against pyhmmer with its filters off.

The grammar is HMMER's own model: Plan 7, local, with any number of hits. HMMER also sets the length of the flanks
for each protein, so the scores are compared on the proteins of the length that the grammar is written for.
"""

import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
from pyhmmer import easel, plan7

import attrigram

from .harness import Row, duration, timed

DATA = Path(easel.__file__).parent / "tests" / "data"
ACIDS = "ACDEFGHIKLMNPQRSTVWY"
SLOWEST = 5


def categorical(shares):
    return f"categorical({json.dumps(dict(zip(ACIDS, map(float, shares))))})"


def rule(name, weights):
    total = sum(weights.values())
    return f"rule {name} -> " + " | ".join(f"{items} [{weight / total!r}]" for items, weight in weights.items())


def plan7_text(hmm, length):
    """A hit may end after any column, with weight 1. Each weight is multiplied by the ends that lie ahead of it."""
    size, stay = hmm.M, length / (length + 3)
    transitions = np.asarray(hmm.transition_probabilities).tolist()
    occupancy = [1.0]  # the chance that each column is matched
    for mm, mi, _, _, _, dm, _ in transitions:
        occupancy.append(occupancy[-1] * (mm + mi) + (1 - occupancy[-1]) * dm)
    lines = [
        f"grammar profile\nterminal residue = any, m[{size + 1}] = any",
        rule("N", {"residue N": stay, "B": 1 - stay}),
        rule("B", {f"m[{k}] M{k}": occupancy[k] * (size - k + 1) for k in range(1, size + 1)}),
        "rule E -> N | C",
        rule("C", {"residue C": stay, "()": 1 - stay}),
        f"rule M{size} -> E\nrule D{size} -> E",
    ]
    for k in range(1, size):
        mm, mi, md, im, ii, dm, dd = transitions[k]
        match, insert, delete, ends = f"m[{k + 1}] M{k + 1}", f"residue I{k}", f"D{k + 1}", size - k
        lines.append(rule(f"M{k}", {match: mm * ends, insert: mi * ends, delete: md * ends, "E": 1}))
        lines.append(rule(f"I{k}", {match: im, insert: ii}))
        lines += [rule(f"D{k}", {match: dm * ends, delete: dd * ends, "E": 1})] if k > 1 else []
    lines.append(f"shared {{\nresidue.symbol ~ {categorical(plan7.Background(hmm.alphabet).residue_frequencies)}")
    lines += [f"m[{k}].symbol ~ {categorical(hmm.match_emissions[k])}" for k in range(1, size + 1)]
    return "\n".join([*lines, "}"])


def search(hmm, proteins, **options):
    return plan7.Pipeline(hmm.alphabet, bias_filter=False, F1=1, F2=1, F3=1, **options).search_hmm(hmm, proteins)


def check_scores(hmm, proteins, scores, length):
    background = np.log(np.asarray(plan7.Background(hmm.alphabet).residue_frequencies, float))
    rows = {protein.name: row for row, protein in enumerate(proteins) if len(protein) == length}
    some = easel.DigitalSequenceBlock(hmm.alphabet, [proteins[row] for row in rows.values()])
    hits = search(hmm, some, null2=False, E=1e9)
    assert len(hits), "pyhmmer reports no score"
    for hit in hits:
        row = rows[hit.name]
        null = background[np.asarray(proteins[row].sequence)].sum() + length * math.log(length / (length + 1))
        bits = (scores[row] - null + math.log(length + 1)) / math.log(2)
        assert abs(bits - hit.pre_score) < 0.01, f"{hit.name}: {bits} bits, and {hit.pre_score} by pyhmmer"


def run(options):
    with plan7.HMMFile(DATA / "hmms" / "txt" / "PF02826.hmm") as file:
        hmm = file.read()
    with easel.SequenceFile(DATA / "seqs" / "938293.PRJEB85.HG003687.faa") as file:
        texts = {each.name: "".join(filter(ACIDS.__contains__, each.sequence)) for each in file}
    digital = (easel.TextSequence(name=name, sequence=text).digitize(hmm.alphabet) for name, text in texts.items())
    proteins = easel.DigitalSequenceBlock(hmm.alphabet, digital)
    records = [{"symbols": list(text)} for text in texts.values()]
    ((length, _),) = Counter(map(len, proteins)).most_common(1)
    module = attrigram.loads(plan7_text(hmm, length))
    theirs = ours = math.inf
    for _ in range(3):
        theirs = min(theirs, timed(lambda: search(hmm, proteins))[1])
        batch, seconds = timed(lambda: module.recognize_batch(records))
        ours = min(ours, seconds)
    check_scores(hmm, proteins, batch.log_likelihood[:, 0], length)
    work = f"A profile of {hmm.M} columns on {len(records):,} proteins, `recognize_batch`"
    goal = f"at least {1 / SLOWEST}x"
    yield Row(
        work, duration(ours), f"pyhmmer {duration(theirs)}", f"{theirs / ours:.1f}x", goal, ours <= SLOWEST * theirs
    )
