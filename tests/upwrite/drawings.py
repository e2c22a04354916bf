"""Synthetic line drawings of solids, silhouettes, and clips of a moving object."""

from itertools import combinations

import numpy as np
from PIL import Image, ImageDraw


def _ring(count, height, radius=1.0):
    angles = 2 * np.pi * np.arange(count) / count
    return [(radius * np.cos(a), height, radius * np.sin(a)) for a in angles]


def _loop(first, count):
    return [first + i for i in range(count)]


def _prism(count):
    sides = [[i, (i + 1) % count, count + (i + 1) % count, count + i] for i in range(count)]
    return _ring(count, 0.7) + _ring(count, -0.7), [_loop(0, count), _loop(count, count), *sides]


SOLIDS = {
    "cube": _prism(4),
    "prism": _prism(3),
    "pyramid": ([*_ring(4, -0.5), (0, 1.1, 0)], [_loop(0, 4), *([i, (i + 1) % 4, 4] for i in range(4))]),
    "tetrahedron": ([*_ring(3, -0.5), (0, 1.1, 0)], list(combinations(range(4), 3))),
}


def solid(name, turn=0.25, tilt=0.45, wobble=0.0, seed=0, width=2, scale=80, is_opaque=None):
    """A picture of 256 by 256 pixels. By default only a cube hides its far edges."""
    rng, (corners, faces) = np.random.default_rng(seed), SOLIDS[name]
    x, y, z = np.array(corners).T
    x, z = x * np.cos(turn) + z * np.sin(turn), z * np.cos(turn) - x * np.sin(turn)
    seen = np.column_stack([x, z * np.sin(tilt) - y * np.cos(tilt), y * np.sin(tilt) + z * np.cos(tilt)])
    edges = set()
    for face in map(list, faces):
        normal = np.cross(seen[face[1]] - seen[face[0]], seen[face[2]] - seen[face[0]])
        is_facing = normal[2] * (normal @ (seen[face[0]] - seen.mean(axis=0))) > 0
        if is_facing or not (name == "cube" if is_opaque is None else is_opaque):
            edges |= {tuple(sorted(pair)) for pair in zip(face, face[1:] + face[:1])}
    image, along = Image.new("L", (256, 256), 255), np.linspace(0, 1, 24)[:, None]
    for edge in sorted(edges):
        start, end = 128 + scale * seen[list(edge), :2] + rng.normal(0, wobble, (2, 2))
        bow = sum(np.sin(k * np.pi * along) * rng.normal(0, wobble / k, 2) for k in (1, 2))
        ImageDraw.Draw(image).line((start + along * (end - start) + bow).ravel().tolist(), 0, width)
    return np.asarray(image)


def ink(image):
    return np.argwhere(image < 128)[:, ::-1].astype(float)


MOTIONS = ("bounce", "pass", "stop", "swerve", "pair")


def clip(label, seed):
    """The pixels (x, y, frame) of a disc that moves for 40 frames, with some lost and some specks of noise."""
    rng, frames = np.random.default_rng([seed, MOTIONS.index(label)]), np.arange(40)
    velocity, change = rng.uniform(1.2, 2.2) * np.exp(2j * np.pi * rng.random()), rng.integers(14, 27)
    turn = rng.choice([-1, 1]) * np.pi / 2
    after = {"bounce": -1, "stop": 0, "swerve": np.exp(1j * turn)}.get(label, 1) * np.exp(1j * rng.normal(0, 0.12))
    paths = [velocity * (np.minimum(frames, change) + after * np.maximum(frames - change, 0))]
    if label == "pair":
        paths.append(paths[0] + 1j * velocity / abs(velocity) * rng.uniform(22, 35))
    disc = np.array([x + 1j * y for x in range(-2, 3) for y in range(-2, 3) if x * x + y * y <= 4])
    places = (np.concatenate(paths) + rng.normal(0, 0.4, (40 * len(paths), 2)) @ [1, 1j])[:, None] + disc
    points = np.column_stack([places.real.ravel(), places.imag.ravel(), np.tile(frames, len(paths)).repeat(len(disc))])
    specks = rng.uniform(points.min(axis=0) - [20, 20, 0], points.max(axis=0) + [20, 20, 0], (4, 3))
    points = np.concatenate([points[rng.random(len(points)) < 0.6], specks])
    return (points + [*rng.uniform(100, 200, 2), 0]).round().astype(int).tolist()


def clips(seeds):
    return [
        {"id": f"{label}-{seed}", "label": label, "points": clip(label, seed)} for seed in seeds for label in MOTIONS
    ]
