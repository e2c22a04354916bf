"""The shipped UpWrite grammars, fitting, and the commands that draw and sample."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import attrigram
from attrigram.modules.loading import model_in
from attrigram.sampling import downwrite
from attrigram.sampling.sampler import Sampler
from tests.terminal import ROOT, jsonl, run, write
from tests.upwrite.drawings import clips, ink, solid

POLYHEDRA, MOTIONS = (ROOT / "generated" / f"{name}.py" for name in ("polyhedra", "motions"))


def test_solids_are_named_and_strangers_rejected_alone_or_in_a_batch():
    module = attrigram.load(POLYHEDRA)
    records = [{"image": solid(name, 0.3, wobble=1)} for name in ("cube", "pyramid", "tetrahedron", "prism")]
    records += [{"points": [[1, 1]]}, {"points": [[i, i] for i in range(50)]}]
    results = [module.recognize(**record) for record in records]
    assert [result.label or result.status for result in results] == [
        "cube",
        "pyramid",
        "tetrahedron",
        *["rejected"] * 3,
    ]
    assert [result.status for result in module.recognize_batch([*records, {"points": []}])][-1] == "invalid"
    for alone, together in zip(results, module.recognize_batch(records)):
        json.dumps(alone.to_dict(), allow_nan=False)
        assert (alone.status, alone.label) == (together.status, together.label)


def test_a_module_finds_images_beside_its_data(tmp_path):
    Image.fromarray(solid("cube", 0.2, wobble=1)).save(tmp_path / "cube.png")
    data = write(tmp_path / "data.jsonl", jsonl({"image": "cube.png"}))
    assert json.loads(subprocess.check_output([sys.executable, POLYHEDRA, data]))["label"] == "cube"


def test_motions_in_synthetic_clips():
    records = clips(range(500, 506))
    results = attrigram.load(MOTIONS).recognize_batch(records)
    assert sum(result.label == record["label"] for result, record in zip(results, records)) >= 28


def test_fit_raises_the_order_until_it_tells_the_classes_apart(tmp_path):
    def star(arms, seed):
        angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
        radii = 1 + 0.3 * np.cos(arms * angles) + np.random.default_rng(seed).normal(0, 0.03, 120)
        return {"label": f"star{arms}", "points": (radii * [np.cos(angles), np.sin(angles)]).T.tolist()}

    text = "grammar g\ninput points() -> all(order=?3)\nterminal t(shape[17]) = any\nrule S -> t\n"
    path = write(tmp_path / "g.asg", text + "class * { t.shape ~ normal(mean=?, sd=?shared) }")
    assert "order=6" in attrigram.fit(path, [star(arms, 9 * arms + i) for arms in (6, 7) for i in range(9)]).text


def test_tokens_draws_every_level_and_its_records_give_the_same_answer(tmp_path):
    data = write(tmp_path / "data.jsonl", jsonl({"points": ink(solid("cube", 0.2)).tolist()}))
    assert run("tokens", POLYHEDRA, data, "-o", tmp_path / "levels.svg").status == 0
    picture = (tmp_path / "levels.svg").read_text()
    assert all(title in picture for title in ("points: ", "ball: ", "link: 9 tokens", "faces: 3 tokens", "all: 1"))
    record = json.loads(run("tokens", POLYHEDRA, data).out)
    assert attrigram.load(POLYHEDRA).recognize(**record).label == "cube"


@pytest.mark.parametrize(
    "last, attributes", [("link()", "length, angle"), ("link() -> faces()", "parts, major, minor")]
)
def test_tokens_with_a_place_are_expanded_to_their_moments(last, attributes):
    values = {"length": 3, "angle": 0.5, "parts": 4, "major": 0.9, "minor": 0.6}
    names = attributes.split(", ")
    module = attrigram.loads(
        f"grammar g\ninput points(size=0) -> ball() -> {last}\nterminal t(centre[2], {attributes}) = any\n"
        f"rule S({attributes}) -> t\nshared {{ {'; '.join(f't.{n} ~ normal({values[n]}, 0.001)' for n in names)} }}"
    )
    record = downwrite.DownWriter(model_in(module), 1).record(next(Sampler(model_in(module), 1).records(1)))
    assert record.keys() == {"id", "label", "points"}
    found = module.recognize(points=record["points"]).attributes
    assert found == pytest.approx({name: values[name] for name in names}, rel=0.05)


def test_a_summary_is_searched_for(tmp_path, monkeypatch):
    monkeypatch.setattr(downwrite, "TRIES", 150)
    data = write(tmp_path / "data.jsonl", jsonl({"label": "cube", "points": ink(solid("cube", 0.2)).tolist()}))
    for options in ("--class", "cube", "--like", data), ("--class", "tetrahedron"):
        record = json.loads(run("sample", POLYHEDRA, "-n", 1, "--seed", 1, *options).out)
        assert attrigram.load(POLYHEDRA).recognize(points=record["points"]).label == record["label"]


def test_sample_draws_points_or_stops_at_tokens(tmp_path, monkeypatch):
    monkeypatch.setattr(downwrite, "TRIES", 5)
    assert run("sample", POLYHEDRA, "-n", 2, "--seed", 1, "-o", tmp_path / "a.png").status == 0
    assert Image.open(tmp_path / "a.png").size == (400, 200)
    assert "shape" in json.loads(run("sample", POLYHEDRA, "-n", 1, "--tokens").out)
    assert "a picture needs" in run("sample", MOTIONS, "--tokens", "-o", tmp_path / "b.png").err


def test_runs_may_stand_between_levels(tmp_path):
    grammar = write(tmp_path / "g.asg", "grammar g\ninput points(dim=3) -> ball() -> runs(n, [5]) -> all()\n")
    data = write(tmp_path / "data.jsonl", jsonl(clips([0])[0]))
    assert run("tokens", grammar, data, "-o", tmp_path / "levels.svg").status == 0
