"""A PCFG in which every pair of symbols is an alternative of every rule, against torch-struct's CKY in float64."""

import numpy as np

import attrigram

from .harness import Contender, encode, race

NONTERMINALS, WORDS = 30, 10
STRINGS, LENGTH = 32, 30


def make_grammar(rng, nonterminals, words):
    """The text, and its probabilities: of pairs, rule by left by right, and of words, rule by word."""
    shares = rng.dirichlet(np.ones(nonterminals**2 + words), nonterminals)
    shares[:, -words:] += rng.dirichlet(np.ones(words), nonterminals) * 2  # so that derivations end
    shares /= shares.sum(axis=1, keepdims=True)
    bodies = [f"N{left} N{right}" for left in range(nonterminals) for right in range(nonterminals)]
    bodies += [f"w{word}" for word in range(words)]
    lines = ["grammar dense", f"terminal {', '.join(bodies[-words:])}"]
    for rule, row in enumerate(shares.tolist()):
        lines += [f"rule N{rule}", *(f"  -> {body} [{share!r}]" for body, share in zip(bodies, row))]
    return "\n".join(lines), shares[:, :-words].reshape(-1, nonterminals, nonterminals), shares[:, -words:]


def torch_struct_peer(pairs, words, codes, block=8):
    """Its grammars keep the symbols over one token apart from the rest, so each rule is there twice."""
    import torch
    from torch_struct import CKY, StdSemiring

    torch.set_num_threads(1)
    blocks = torch.tensor(words.T[codes]).split(block)  # these stay in the cache
    rules = torch.tensor(pairs).repeat(block, 1, 2, 2)
    roots = torch.zeros(block, len(pairs), dtype=torch.float64)
    roots[:, 0] = 1
    cky = CKY(StdSemiring)

    @torch.no_grad()
    def run():
        return torch.cat([cky.logpartition((each, rules, roots))[0].flatten() for each in blocks]).log()

    return Contender("torch-struct", run, torch.Tensor.numpy)


def run(options):
    rng = np.random.default_rng(0)
    text, pairs, words = make_grammar(rng, NONTERMINALS, WORDS)
    strings = rng.integers(WORDS, size=(STRINGS, LENGTH))
    module = attrigram.loads(text)
    codes, offsets = encode(module, [[f"w{word}" for word in string] for string in strings])
    ours = Contender("`recognize_arrays`", lambda: module.recognize_arrays(codes, offsets).log_likelihood[:, 0])
    work = f"Dense PCFG, {NONTERMINALS} nonterminals, {LENGTH} tokens"
    return race(work, [torch_struct_peer(pairs, words, strings)], [(ours, 2)], STRINGS, "pattern")
