"""`infer` on annotated data, beside usaddress, CRFsuite and neurokit2: `python -m tests.benchmarks.tagging DATA`.

DATA has the folders addresses, chunks and ecg_waves, each with train.jsonl and dev.jsonl.
"""

import argparse
import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import attrigram
from attrigram.learn.annotations import AnnotationReader, marked_spans
from attrigram.learn.span_scores import SpanScores

from .harness import duration, timed
from .parts import read, unmarked

ECG_TOLERANCE = 10
WAVES = {"P": "P", "QRS": "R", "T": "T"}


def report(name, records, find, units, unit, tolerance=0):
    """`find` gives the spans of each record."""
    found, seconds = min((timed(find) for _ in range(2)), key=lambda run: run[1])
    scores = SpanScores(tolerance)
    for record, spans in zip(records, found):
        scores.add(marked_spans(record), spans, False)
    print(f"  {name}: F1 {100 * scores.overall.f1:.1f}, {duration(seconds / units)} {unit}", flush=True)


def inferred(folder, scratch):
    result, seconds = timed(lambda: attrigram.infer(folder / "train.jsonl", output=scratch / f"{folder.name}.asg"))
    print(f"{folder.name}: {seconds:.0f} s to infer {len(result.text) / 1000:.0f} kB; {result.findings[1]}", flush=True)
    return attrigram.loads(result.text)


def in_a_batch(module, records):
    def find():
        columns = module.recognize_batch(inputs).spans
        found = [[] for _ in records]
        for row, *span in zip(*(each.tolist() for each in (columns.row, columns.start, columns.end, columns.label))):
            found[row].append(tuple(span))
        return found

    inputs = unmarked(records)
    return find


def crfsuite(examples, scratch, **parameters):
    """Trained on pairs of features and tags."""
    import pycrfsuite

    def train():
        trainer = pycrfsuite.Trainer(params=parameters, verbose=False)
        for features, tags in examples:
            trainer.append(features, tags)
        trainer.train(str(scratch / "crfsuite"))

    print(f"  CRFsuite: {timed(train)[1]:.0f} s to train", flush=True)
    tagger = pycrfsuite.Tagger()
    tagger.open(str(scratch / "crfsuite"))
    return tagger


def tags_of(record, bounds):
    tags = ["O"] * len(bounds)
    for span in marked_spans(record):
        inside = [i for i, (start, end) in enumerate(bounds) if start < span.end and end > span.start]
        for i in inside:
            tags[i] = f"{'B' if i == inside[0] else 'I'}-{span.label}"
    return tags


def spans_of(tags, bounds):
    return AnnotationReader().read_over({"tags": tags}, bounds).spans


def addresses(folder, scratch):
    """usaddress's own model has seen the development set, so its features are trained again."""
    import usaddress

    def tokens(text):
        words = usaddress.tokenize(text)
        bounds = []
        for word in words:
            start = text.find(word, bounds[-1][1] if bounds else 0)
            bounds.append((start, start + len(re.sub(r"[,;\n]+$", "", word))))
        return usaddress.tokens2features(words), bounds

    def tagged(text):
        features, bounds = tokens(text)
        return spans_of(tagger.tag(features), bounds)

    module = inferred(folder, scratch)
    dev = read(folder, "dev")
    texts = [record["text"] for record in dev]
    size = len(dev), "an address"
    report("a batch", dev, in_a_batch(module, dev), *size)
    one = lambda text: [(span.start, span.end, span.label) for span in module.recognize(text=text).spans]  # noqa: E731
    report("one at a time", dev, lambda: list(map(one, texts)), *size)
    train = [(record, *tokens(record["text"])) for record in read(folder, "train")]
    tagger = crfsuite(
        [(features, tags_of(record, bounds)) for record, features, bounds in train],
        scratch,
        c1=0.1,
        c2=0.01,
        max_iterations=100,
    )
    report("usaddress's features, with the spans", dev, lambda: list(map(tagged, texts)), *size)
    seconds = min(timed(lambda: list(map(usaddress.parse, texts)))[1] for _ in range(3))
    print(f"  usaddress.parse: {duration(seconds / len(dev))} an address")
    calibration(module, dev)


def calibration(module, records):
    spans = [
        (span.probability, (span.start, span.end, span.label) in marked_spans(record))
        for record in records
        for span in module.recognize(text=record["text"]).spans
    ]
    chances, is_right = np.array(spans).T
    for low, high in (0, 0.6), (0.6, 0.85), (0.85, 0.95), (0.95, 1.01):
        own = (low <= chances) & (chances < high)
        print(f"  {own.sum()} spans given {chances[own].mean():.3f} on average: {is_right[own].mean():.3f} right")


def chunk_features(record):
    """Those of CRFsuite's own example for this task."""
    columns = {"w": ["^", "^", *record["symbols"], "$", "$"], "t": ["^", "^", *record["pos"], "$", "$"]}
    singles = [(name, j, j + 1) for name in columns for j in range(-2, 3)]
    runs = [("w", -1, 1), ("w", 0, 2), *(("t", j, j + size) for size in (2, 3) for j in range(-2, 4 - size))]
    return [
        [f"{name}{low}{high}={'|'.join(columns[name][i + low : i + high])}" for name, low, high in singles + runs]
        for i in range(2, len(record["symbols"]) + 2)
    ]


def chunks(folder, scratch):
    def bounds(record):
        return [(i, i + 1) for i in range(len(record["symbols"]))]

    module = inferred(folder, scratch)
    dev = read(folder, "dev")
    size = sum(len(record["symbols"]) for record in dev), "a token"
    report("a batch", dev, in_a_batch(module, dev), *size)
    examples = ((chunk_features(record), tags_of(record, bounds(record))) for record in read(folder, "train"))
    tagger = crfsuite(examples, scratch, max_iterations=100)
    report(
        "CRFsuite, with the spans",
        dev,
        lambda: [spans_of(tagger.tag(chunk_features(r)), bounds(r)) for r in dev],
        *size,
    )
    seconds = timed(lambda: [tagger.tag(chunk_features(record)) for record in dev])[1]
    print(f"  CRFsuite, tags only: {duration(seconds / size[0])} a token")


def ecg_waves(folder, scratch):
    import neurokit2

    def delineated(record, method):
        """The records begin and end at a wave, so a second of their edge's value is put on each side."""
        rate = record["rate"]
        signal = neurokit2.ecg_clean(np.pad(record["signal"], rate, "edge"), sampling_rate=rate)
        peaks = neurokit2.ecg_peaks(signal, sampling_rate=rate)[1]
        try:
            waves = neurokit2.ecg_delineate(signal, peaks, sampling_rate=rate, method=method)[1]
        except (ValueError, IndexError, KeyError, ZeroDivisionError):
            return []
        return [
            (int(start) - rate, int(end) + 1 - rate, label)
            for label, name in WAVES.items()
            for start, end in zip(waves[f"ECG_{name}_Onsets"], waves[f"ECG_{name}_Offsets"])
            if start + 1 > 0 and rate < end and start < len(signal) - rate
        ]

    module = inferred(folder, scratch)
    dev = read(folder, "dev")
    size = sum(len(record["signal"]) / record["rate"] for record in dev), "a second of signal", ECG_TOLERANCE
    report("a batch", dev, in_a_batch(module, dev), *size)
    with warnings.catch_warnings(action="ignore"):
        for method in "dwt", "prominence":
            report(f"neurokit2 {method}", dev, lambda method=method: [delineated(each, method) for each in dev], *size)


def main():
    jobs = {job.__name__: job for job in (addresses, chunks, ecg_waves)}
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.tagging", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(jobs))
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the grammars")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for name in options.names:
            jobs[name](options.folder / name, options.keep or Path(scratch))


if __name__ == "__main__":
    main()
