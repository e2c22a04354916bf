"""The Knudsen-Hein RNA grammar against torch-struct's CKY in plain, unscaled float64."""

import random

import torch
from torch_struct import CKY, StdSemiring

import attrigram

from .harness import GRAMMARS, Contender, encode, race

STRINGS, LENGTH = 64, 80
BASES = "acgu"

# The numbers of grammars/rna.asg.
MORE, LAST, LOOP = 0.87, 0.13, 0.2
UNPAIRED = {"a": 0.32, "c": 0.14, "g": 0.19, "u": 0.25}
OPENING = {"gc": 0.03, "cg": 0.03, "au": 0.015, "ua": 0.015, "gu": 0.005, "ug": 0.005}
STACKED = {"gc": 0.24, "cg": 0.24, "au": 0.12, "ua": 0.12, "gu": 0.04, "ug": 0.04}

# `Fa` stands for `F a`.
NONTERMINALS = ["S", "L", "F", *(f"F{base}" for base in BASES)]


def binary_rules():
    """The grammar in Chomsky normal form, as CKY needs it. A single base stands in for an L or an S of one token."""
    index = {name: number for number, name in enumerate([*NONTERMINALS, *BASES])}
    rules = torch.zeros(len(NONTERMINALS), len(index), len(index), dtype=torch.float64)

    def add(head, left, right, weight):
        rules[index[head], index[left], index[right]] += weight

    for left, as_element in {"L": 1, **UNPAIRED}.items():
        for right, as_strand in {"S": 1, **{base: LAST * share for base, share in UNPAIRED.items()}}.items():
            add("S", left, right, MORE * as_element * as_strand)
            add("F", left, right, LOOP * as_element * as_strand)
    for pair, opening in OPENING.items():
        for head, weight in (("L", opening), ("S", LAST * opening), ("F", STACKED[pair])):
            add(head, pair[0], f"F{pair[1]}", weight)
    for base in BASES:
        add(f"F{base}", "F", base, 1)
    return rules


def torch_struct_peer(strings):
    codes = torch.tensor([[BASES.index(base) for base in string] for string in strings])
    blocks = torch.nn.functional.one_hot(codes, len(BASES)).double().split(32)  # these stay in the cache
    rules = binary_rules().repeat(len(blocks[0]), 1, 1, 1)
    roots = torch.zeros(len(blocks[0]), len(NONTERMINALS), dtype=torch.float64)
    roots[:, 0] = 1
    cky = CKY(StdSemiring)

    @torch.no_grad()
    def run():
        return torch.cat([cky.logpartition((block, rules, roots))[0].flatten() for block in blocks]).log()

    return Contender("torch-struct", run, torch.Tensor.numpy)


def run(options):
    torch.set_num_threads(1)
    rng = random.Random(0)
    strings = ["".join(rng.choices(BASES, k=LENGTH)) for _ in range(STRINGS)]
    module = attrigram.load(GRAMMARS / "rna.asg")
    codes, offsets = encode(module, strings)
    ours = Contender("`recognize_arrays`", lambda: module.recognize_arrays(codes, offsets).log_likelihood[:, 0])
    return race(f"RNA, {LENGTH} tokens", [torch_struct_peer(strings)], [(ours, 15)], STRINGS, "pattern")
