"""Synthetic annotated records. `python -m tests.inference.annotated` writes those of grammars/samples again."""

import json
import random

import numpy as np

from tests.terminal import ROOT

STEMS = [
    "Oak",
    "Maple",
    "Mill",
    "Lake",
    "Hill",
    "Cedar",
    "River",
    "Spring",
    "Elm",
    "Fox",
    "Stone",
    "Ash",
    "Bay",
    "Glen",
]
ENDS = ["", "wood", "field", "view", "dale", "ton", "ford", "brook", "side", "crest"]


def joined(pieces):
    """A record of (text, label) pieces."""
    text = ""
    spans = []
    for piece, label in pieces:
        spans += [{"start": len(text), "end": len(text) + len(piece), "label": label}] * bool(label)
        text += piece
    return {"text": text, "spans": spans}


def addresses(count, seed=0):
    chance = random.Random(seed)
    space = " ", ""

    def name():
        return " ".join(chance.choice(STEMS) + chance.choice(ENDS) for _ in range(chance.choice([1, 1, 2])))

    def pause():
        return chance.choice([", ", ", ", " "]), ""

    def address():
        street = chance.choice(["", "", "N ", "West ", "S. "]) + chance.choice(
            [name(), name(), f"{chance.randint(4, 9)}th"]
        )
        street += " " + chance.choice(["St", "St.", "Ave", "Road", "Lane", "Blvd"])
        pieces = [(str(chance.randint(1, 10 ** chance.randint(2, 4))), "Number"), space, (street, "Street")]
        if chance.random() < 0.3:
            unit = chance.choice(["Apt ", "Suite ", "#"]) + str(chance.randint(1, 40)) + chance.choice(["", "", "B"])
            pieces += [pause(), (unit, "Unit")]
        pieces += [pause(), (name(), "City"), pause(), (chance.choice(["IL", "CA", "NY", "TX", "OR", "WA"]), "State")]
        return joined(pieces + [space, (str(chance.randint(10000, 99999)), "Zip")] * (chance.random() < 0.8))

    return [{"id": f"synthetic-{i + 1}", **address()} for i in range(count)]


def heartbeats(count, seed=0, beats=3):
    """At 250 Hz, in mV."""
    chance = np.random.default_rng(seed)
    records = []
    for i in range(count):
        signal = [0.0] * chance.integers(10, 40)
        spans = []
        gain = chance.uniform(0.7, 1.3)
        for _ in range(beats):
            for label, length, height, rest in ("P", 24, 0.12, 16), ("QRS", 22, 1, 28), ("T", 46, 0.3, 60):
                phase = np.linspace(0, np.pi, round(length * chance.uniform(0.85, 1.15)) + 2)[1:-1]
                wave = np.sin(phase) ** 6 - 0.3 * np.sin(2 * phase) ** 2 if label == "QRS" else np.sin(phase)
                spans.append({"start": len(signal), "end": len(signal) + len(wave), "label": label})
                signal += [*(gain * height * wave), *[0.0] * round(rest * chance.uniform(0.7, 1.3))]
        noisy = signal + chance.normal(0, 0.008, len(signal)) + 0.04 * np.sin(np.arange(len(signal)) / 90 + i)
        records.append({"id": f"synthetic-{i + 1}", "rate": 250, "signal": noisy.round(3).tolist(), "spans": spans})
    return records


if __name__ == "__main__":
    for file, made in ("addresses", addresses(120)), ("ecg_waves", heartbeats(8)):
        lines = [json.dumps(record, separators=(",", ":")) + "\n" for record in made]
        (ROOT / "grammars" / "samples" / f"{file}.jsonl").write_text("".join(lines), encoding="utf-8")
