"""Small synthetic data sets of every kind, in which the classes differ in one known way."""

import math
import random

import numpy as np


def noisy(chance, text, rate=0.1):
    edited = (chance.choice(["", c + c, chance.choice("abcd")]) if chance.random() < rate else c for c in text)
    return "".join(edited)


def strings(chance, k):
    return {"symbols": noisy(chance, ["abcdabbcddac", "abdcabcbdadc", "dcbadbbcaacd"][k])}


def ledgers(chance, k):
    """Only the balance tells: class 1 still owes something."""
    orders = [round(chance.uniform(5, 200), 2) for _ in range(chance.randint(1, 3))]
    paid = round(sum(orders) - (k == 1) * chance.uniform(2, 4), 2)
    return {"symbols": ["order"] * len(orders) + ["note", "pay"], "euros": [*orders, None, paid]}


def vectors(chance, k):
    times = np.linspace(0, 1, chance.randint(8, 14))
    turn = [times, 1 - times, 0 * times + 0.5][k]
    return {"c1": [x + chance.gauss(0, 0.2) for x in turn], "c2": [chance.gauss(0, 1) for _ in times]}


def signals(chance, k):
    phase = chance.uniform(0, math.tau)
    return {"signal": [math.sin(phase + t * (0.3 + 0.25 * k)) + chance.gauss(0, 0.3) for t in range(48)]}


def strokes(chance, k):
    corners = [[(0, 0), (0, 9), (6, 9)], [(0, 0), (3, 9), (6, 0)], [(0, 0), (6, 0), (0, 9), (6, 9)]][k]
    return {"strokes": [[[x + chance.gauss(0, 0.5), y + chance.gauss(0, 0.5)] for x, y in corners]]}


def images(chance, k):
    y, x = np.mgrid[-20:20, -20:20]
    edge = chance.uniform(10, 14) * (1 + 0.25 * np.cos((k + 2) * np.arctan2(y, x) + chance.uniform(0, math.tau)))
    return {"image": np.where(np.hypot(x, y) < edge, 0, 255).astype(np.uint8)}


def points(chance, k):
    places = [chance.uniform(0, math.tau) for _ in range(150)]
    return {"points": [[math.cos(t), math.sin(t * (k + 1)), t * (k == 2)] for t in places]}


def made(kind, each, classes=3, seed=0):
    chance = random.Random(seed)
    return [kind(chance, k) | {"label": f"class {k}"} for _ in range(each) for k in range(classes)]
