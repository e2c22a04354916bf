"""Synthetic pictures, pen traces and waveforms. `python -m tests.front_ends.drawings` rewrites the samples."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

SAMPLES = Path(__file__).parents[2] / "grammars" / "samples"
# In pixels, from Tables I and II of Tsai and Fu (1980): both jaws and the length, or both arms.
WRENCHES = {
    "1": (3.61, 5.09, 81.65),
    "2": (6.35, 7.81, 90.44),
    "3": (9.28, 10.75, 104.11),
    "4": (12.88, 16.16, 130.48),
    "5": (4.43, 5.21, 63.99),
    "6": (9.08, 10.40, 94.52),
    "7": (11.92, 14.24, 104.37),
    "8": (12.62, 15.47, 120.22),
    "9": (24.56, 88.90),
    "10": (19.08, 76.36),
    "11": (18.03, 69.12),
    "12": (16.65, 62.99),
    "13": (20.71, 61.46),
    "14": (18.79, 56.14),
    "15": (16.84, 50.87),
    "16": (15.55, 47.23),
}


# A shape is a function from points x + iy to their distance from its edge, negative inside.
def disc(radius, centre=0):
    return lambda z: abs(z - centre) - radius


def bar(start, end, width):
    """With square ends."""

    def distance(z):
        w = (z - (start + end) / 2) * abs(end - start) / (end - start)
        return np.maximum(abs(w.real) - abs(end - start) / 2, abs(w.imag) - width / 2)

    return distance


def union(*shapes):
    return lambda z: np.min([shape(z) for shape in shapes], axis=0)


def without(shape, *holes):
    return lambda z: np.maximum(shape(z), -union(*holes)(z))


def placed(shape, centre, angle=0.0):
    return lambda z: shape((z - centre) * np.exp(-1j * angle))


def i_wrench(small_jaw, large_jaw, length):
    heads, slots = [], []
    for side, gap in (-1, small_jaw), (1, large_jaw):
        heads.append(disc(gap + 3, side * (length / 2 + 0.25 * gap)))
        slots += [disc(gap / 2, centre := side * (length + gap) / 2), bar(centre, centre + side * 3 * gap, gap)]
    return without(union(bar(-length / 2, length / 2, 3 + 0.4 * small_jaw), *heads), *slots)


def l_wrench(short_arm, long_arm):
    width = 3 + long_arm / 30
    arms = union(bar(0, long_arm, width), bar(0, 1j * short_arm, width), disc(width / 2))
    return placed(arms, -(long_arm + 1j * short_arm) / 2)


def wrench(label):
    sizes = WRENCHES[label]
    return (i_wrench if len(sizes) == 3 else l_wrench)(*sizes)


def picture(shape, size=(200, 200), noise=0.0, seed=0):
    """A light shape on a dark ground, with soft edges."""
    y, x = np.indices(size)
    cover = 0.5 - 0.5 * np.tanh(shape(x + 1j * y) / 0.7)
    return (30 + 170 * cover + np.random.default_rng(seed).normal(0, noise, size)).clip(0, 255).round().astype(np.uint8)


def wrench_picture(label, seed, noise=4.0):
    rng = np.random.default_rng([int(label), seed])
    shape = placed(wrench(label), 100 + 100j + complex(*rng.uniform(-8, 8, 2)), rng.uniform(0, 2 * np.pi))
    return picture(shape, noise=noise, seed=seed)


def nicked_wrench():
    """Its handle has a notch, which adds primitives."""
    return picture(placed(without(wrench("3"), disc(2.5, 10 + 4j)), 100 + 100j, 0.5))


def tray():
    places = [("4", 110 + 70j, 0.3), ("10", 290 + 70j, 2.0), ("6", 100 + 170j, -0.3), ("15", 270 + 170j, 3.5)]
    return picture(union(*(placed(wrench(label), *place) for label, *place in places)), (230, 360))


def fastener(label):
    """A dark nut or washer on a light ground, at the scale of the photographs that the example was fitted to."""
    sides = [bar(-23.5 * turn, 23.5 * turn, 81.4) for turn in np.exp(1j * np.pi / 3 * np.arange(3))]
    shape = without(union(*sides), disc(20)) if label == "nut" else without(disc(70.7), disc(27.5))
    return 255 - picture(placed(shape, 100 + 100j, 0.2))


def digit(label, seed=0):
    """0, 1, 4 or 7, with y downwards."""
    rng, turn = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 30)
    corners = {
        "0": [50j - 30 * np.sin(turn) - 50j * np.cos(turn)],
        "1": [[5, -5 + 100j]],
        "4": [[10, -35 + 60j, 35 + 58j], [18 + 25j, 12 + 100j]],
        "7": [[-30 + 2j, 30, -5 + 100j], [-15 + 55j, 35 + 52j]],
    }[label]
    paths = [np.interp(np.linspace(0, len(each) - 1, 25), np.arange(len(each)), each) for each in corners]
    return [
        (np.column_stack([z.real, z.imag]) * 2 + 200 + rng.normal(0, 0.7, (25, 2))).round(1).tolist() for z in paths
    ]


def heartbeat(label, seed=0):
    """0.7 s at 180 Hz, as bumps: (time, width, height). A ventricular beat is wide and has no P wave."""
    normal = [(0.10, 0.02, 0.12), (0.225, 0.008, -0.1), (0.25, 0.01, 1.3), (0.275, 0.008, -0.25), (0.52, 0.05, 0.25)]
    time, bumps = np.arange(126) / 180, [(0.25, 0.03, 1.6), (0.48, 0.07, -0.6)] if label == "V" else normal
    signal = sum(height * np.exp(-0.5 * ((time - middle) / width) ** 2) for middle, width, height in bumps)
    signal += np.random.default_rng(seed).normal(0, 0.01, len(time))
    before, after = (0.82, 0.82) if label == "N" else (0.52, 1.0)
    return {
        "signal": (signal - np.median(signal)).round(2).tolist(),
        "rr_before": before,
        "rr_after": after,
        "rr_mean": 0.82,
    }


def write_samples():
    (SAMPLES / "wrenches").mkdir(exist_ok=True)
    pictures = {"i_wrench": ("7", wrench_picture("7", 0, 0)), "l_wrench": ("10", wrench_picture("10", 0, 0))}
    pictures |= {"nicked": ("3", nicked_wrench()), "tray": ("4", tray())}
    for name, (_, pixels) in pictures.items():
        Image.fromarray(pixels).save(SAMPLES / "wrenches" / f"{name}.png", optimize=True)
    (SAMPLES / "fasteners").mkdir(exist_ok=True)
    for label in (parts := ("nut", "washer")):
        Image.fromarray(fastener(label)).save(SAMPLES / "fasteners" / f"{label}.png", optimize=True)
    records = {
        "fasteners": [{"id": f"synthetic-{k}", "label": k, "image": f"fasteners/{k}.png"} for k in parts],
        "wrenches": [{"id": n, "label": label, "image": f"wrenches/{n}.png"} for n, (label, _) in pictures.items()],
        "pendigits": [{"id": f"synthetic-{label}", "label": label, "strokes": digit(label)} for label in "0147"],
        "ecg": [{"id": f"synthetic-{label}", "label": label, **heartbeat(label)} for label in "NSV"],
    }
    for name, each in records.items():
        (SAMPLES / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in each))


if __name__ == "__main__":
    write_samples()
