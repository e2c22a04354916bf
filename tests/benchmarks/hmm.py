"""Ten fully connected hidden Markov models with diagonal Gaussians, against pomegranate and hmmlearn."""

from typing import NamedTuple

import numpy as np
import torch
from hmmlearn import _hmmc
from hmmlearn.hmm import GaussianHMM
from pomegranate.distributions import Normal
from pomegranate.hmm import DenseHMM

import attrigram

from .harness import Contender, race

CLASSES, STATES, DIMENSIONS, SEQUENCES, LENGTH = 10, 12, 4, 2_000, 50
STOP = 0.02  # a grammar, unlike hmmlearn's models, also says when a sequence ends


class Model(NamedTuple):
    start: np.ndarray
    transitions: np.ndarray
    means: np.ndarray
    sds: np.ndarray


def make_model(rng):
    return Model(
        start=rng.dirichlet(np.full(STATES, 2.0)),
        transitions=0.6 * np.eye(STATES) + 0.4 * rng.dirichlet(np.full(STATES, 2.0), STATES),
        means=rng.normal(0, 1.5, (STATES, DIMENSIONS)),
        sds=rng.uniform(0.6, 1.4, (STATES, DIMENSIONS)),
    )


def sample(rng, model, count):
    states = np.empty((count, LENGTH), dtype=int)
    shares = np.tile(model.start, (count, 1))
    for step in range(LENGTH):
        states[:, step] = rng.multinomial(1, shares).argmax(axis=1)
        shares = model.transitions[states[:, step]]
    return rng.normal(model.means[states], model.sds[states])


def grammar(models):
    def shares(values):
        return ", ".join(f"{position} {value!r}" for position, value in enumerate(values, 1))

    steps = " ".join(f"-> s{state} After{state}" for state in range(STATES))
    lines = ["grammar hmm", *(f"terminal s{state}(x[{DIMENSIONS}]) = any" for state in range(STATES))]
    lines += [f"rule Start {steps}", *(f"rule After{state} {steps} -> ()" for state in range(STATES))]
    for number, model in enumerate(models):
        lines += [f"class c{number} {{", f"rule Start: {shares(model.start.tolist())}"]
        for state, (row, mean, sd) in enumerate(zip(model.transitions * (1 - STOP), model.means, model.sds)):
            lines.append(f"rule After{state}: {shares([*row.tolist(), STOP])}")
            lines.append(f"s{state}.x ~ normal(mean={mean.tolist()}, sd={sd.tolist()})")
        lines.append("}")
    return "\n".join(lines) + "\n"


def pomegranate_peer(models, sequences):
    def build(model):
        states = [
            Normal(torch.tensor(mean), torch.tensor(sd**2), covariance_type="diag", check_data=False)
            for mean, sd in zip(model.means, model.sds)
        ]
        edges, ends = torch.tensor(model.transitions * (1 - STOP)), torch.full((STATES,), STOP, dtype=torch.float64)
        return DenseHMM(states, edges=edges, starts=torch.tensor(model.start), ends=ends, check_data=False).double()

    built = [build(model) for model in models]
    blocks = torch.tensor(sequences).split(250)  # these stay in the cache

    @torch.inference_mode()
    def run():
        return torch.stack([torch.cat([hmm.log_probability(block) for block in blocks]) for hmm in built], dim=1)

    return Contender("pomegranate", run, torch.Tensor.numpy)


def hmmlearn_peer(models, sequences):
    def build(model):
        hmm = GaussianHMM(STATES, covariance_type="diag")
        hmm.startprob_, hmm.transmat_ = model.start, model.transitions
        hmm.n_features, hmm.means_, hmm.covars_ = DIMENSIONS, model.means, model.sds**2
        return hmm

    def scores(hmm, block):
        # `score` would validate the model again for each sequence, so this calls its two steps directly.
        emissions = hmm._compute_likelihood(block.reshape(-1, DIMENSIONS)).reshape(-1, LENGTH, STATES)
        return [_hmmc.forward_scaling(hmm.startprob_, hmm.transmat_, frames)[0] for frames in emissions]

    built = [build(model) for model in models]
    blocks = np.array_split(sequences, len(sequences) // 50)
    ending = (LENGTH - 1) * np.log(1 - STOP) + np.log(STOP)

    def run():
        return np.column_stack([np.concatenate([scores(hmm, block) for block in blocks]) for hmm in built]) + ending

    return Contender("hmmlearn", run)


def run(options):
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    models = [make_model(rng) for _ in range(CLASSES)]
    sequences = np.concatenate([sample(rng, model, SEQUENCES // CLASSES) for model in models])
    module = attrigram.loads(grammar(models))
    offsets, column = np.arange(SEQUENCES + 1) * LENGTH, sequences.reshape(-1, DIMENSIONS)
    ours = Contender("`recognize_arrays`", lambda: module.recognize_arrays(None, offsets, x=column).log_likelihood)
    peers = [pomegranate_peer(models, sequences), hmmlearn_peer(models, sequences)]
    work = f"{CLASSES} HMMs of {STATES} Gaussian states, {LENGTH} tokens"
    return race(work, peers, [(ours, 3)], SEQUENCES, "pattern")
