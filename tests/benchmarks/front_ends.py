"""From raw input to decision: synthetic wrenches against scikit-image's tracing, and pen digits against hmmlearn."""

import tempfile
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM
from PIL import Image
from skimage import filters, measure

import attrigram
from attrigram.data import tokens
from tests.front_ends.drawings import WRENCHES, digit, wrench_picture

from .harness import GRAMMARS, Row, duration, timed

ROUNDS = 5


def best_times(count, *runs):
    """The peers do other work than we do, so there are no answers to compare."""
    rounds = [[timed(run)[1] for run in runs] for _ in range(ROUNDS)]
    return (min(seconds) / count for seconds in zip(*rounds))


def trace(image):
    return measure.find_contours(image, filters.threshold_otsu(image))


def wrench_row(work, inputs, decode, labels):
    module = attrigram.load(GRAMMARS / "wrenches.fitted.asg")

    def ours():
        for engine in module.MODEL.engines:
            engine.ranking.remembered.cache_clear()  # so that every round pays for parsing each distinct string
        results = [module.recognize(image=each) for each in inputs]
        assert [result.label for result in results if result.attributes] == labels

    seconds, peer = best_times(len(inputs), ours, lambda: [trace(decode(each)) for each in inputs])
    times = f"{duration(seconds)} an image", f"scikit-image, tracing only, {duration(peer)}"
    return Row(work, *times, f"{peer / seconds:.2f}x", "at least 0.5x", seconds < 2 * peer)


def wrench_rows():
    labels = [label for label in WRENCHES for _ in range(16)]
    images = [wrench_picture(label, seed) for seed, label in enumerate(labels)]
    yield wrench_row(f"{len(images)} wrenches, from arrays", images, np.asarray, labels)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{i}.png") for i in range(len(images))]
        for path, image in zip(paths, images):
            Image.fromarray(image).save(path)
        work = f"{len(images)} wrenches, from PNG files"
        yield wrench_row(work, paths, lambda path: np.asarray(Image.open(path)), labels)


def digit_row():
    module = attrigram.load(GRAMMARS / "pendigits.fitted.asg")
    grammar, rng = module.MODEL.grammars[0], np.random.default_rng(0)
    records = [{"strokes": digit(label, seed)} for seed in range(250) for label in "0147"]
    front = grammar.front._replace(wanted=tokens.EVERYTHING)
    levels = [tokens.read(front, record).levels[-1] for record in records]
    frames = [np.column_stack([level.columns[name] for name in grammar.columns]) for level in levels]
    states, size = len(grammar.terminals), frames[0].shape[1]

    def peer_model():
        # As many states and numbers, but the cheapest kind: diagonal, and on scaled arithmetic.
        hmm = GaussianHMM(states, covariance_type="diag", implementation="scaling")
        hmm.startprob_, hmm.transmat_ = np.full(states, 1 / states), rng.dirichlet(np.ones(states), states)
        hmm.n_features, hmm.means_, hmm.covars_ = size, rng.normal(0, 0.3, (states, size)), np.ones((states, size))
        return hmm

    peers, flat, lengths = [peer_model() for _ in module.CLASSES], np.concatenate(frames), list(map(len, frames))
    # One call gives only the sum of the scores, but spares hmmlearn its checks for each pattern.
    seconds, peer = best_times(
        len(records),
        lambda: module.recognize_batch(records).label_index,
        lambda: [p.score(flat, lengths) for p in peers],
    )
    work = f"Pen digits from strokes, {len(peers)} classes of {states} states, `recognize_batch`"
    times = f"{duration(seconds)} a pattern", f"hmmlearn, from tokens, {duration(peer)}"
    return Row(work, *times, f"{peer / seconds:.1f}x", "at least 3x", peer >= 3 * seconds)


def run(options):
    yield from wrench_rows()
    yield digit_row()
