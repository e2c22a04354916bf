"""The accuracy and the speed of the RNA grammars, beside ViennaRNA: `python -m tests.benchmarks.rna_pairs DATA`.

DATA is a JSON Lines file of known structures, with a span `Pair` from each paired base to its partner.
"""

import sys

import RNA as vienna

import attrigram
from attrigram.learn.annotations import marked_spans
from attrigram.learn.span_scores import SpanScores

from .harness import GRAMMARS, duration, timed


def pairs_of(brackets):
    opened = []
    for position, sign in enumerate(brackets):
        if sign == "(":
            opened.append(position)
        elif sign == ")":
            yield opened.pop(), position + 1, "Pair"


def by_vienna(strands):
    folds, seconds = timed(lambda: [vienna.fold(strand)[0] for strand in strands])
    return map(pairs_of, folds), seconds


def by_grammar(name, strands):
    module = attrigram.load(GRAMMARS / f"{name}.fitted.asg")
    module.recognize(strands[0])
    spans, seconds = timed(lambda: module.recognize_batch([{"symbols": strand} for strand in strands]).spans)
    found = [[] for _ in strands]
    for row, *span in zip(spans.row, spans.start, spans.end, spans.label):
        found[row].append(tuple(span))
    return found, seconds


def report(name, records, found, seconds):
    scores = SpanScores()
    for record, spans in zip(records, found):
        scores.add(marked_spans(record), spans)
    print(f"| {name} | {100 * scores.overall.f1:.1f} | {duration(seconds / len(records))} |", flush=True)


if __name__ == "__main__":
    records = list(attrigram.read(sys.argv[1]))
    strands = [record["symbols"] for record in records]
    print("| Predictor | Pair F1 | CPU time for a sequence |\n|---|---|---|")
    report("ViennaRNA", records, *by_vienna(strands))
    for name in "rna_pairs", "rna_stacks":
        report(name, records, *by_grammar(name, strands))
