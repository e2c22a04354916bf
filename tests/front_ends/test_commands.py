"""Images as data, `run --each-object` and `tokens`."""

import csv
import io
import json
import shutil
from xml.etree import ElementTree

import pytest
from PIL import Image

import attrigram
from tests.front_ends.drawings import SAMPLES
from tests.front_ends.helpers import GRAMMARS, command, true_wrenches
from tests.front_ends.test_sequences import PEN


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("wrenches")
    (root / "w.asg").write_text(true_wrenches())
    attrigram.compile(root / "w.asg", output=root / "w.py")
    for label, name in ("7", "i_wrench.png"), ("10", "l_wrench.png"):
        (root / "photos" / label).mkdir(parents=True)
        shutil.copy(SAMPLES / "wrenches" / name, root / "photos" / label / name.upper())
    (root / "photos" / "7" / "._hidden.png").write_text("")
    (root / "photos" / "notes.txt").write_text("")
    (root / "broken.png").write_text("")
    return root


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_files_folders_and_relative_paths_are_data(folder):
    done = command(
        "run", "w.py", "photos", "broken.png", "photos/7/I_WRENCH.PNG", SAMPLES / "wrenches.jsonl", cwd=folder
    )
    found = [(each["id"], each["label"]) for each in records(done)]
    assert found[:3] == [("10/L_WRENCH.PNG", "10"), ("7/I_WRENCH.PNG", "7"), ("broken.png", None)]
    assert ([label for _, label in found[3:]], done.returncode) == (["7", "7", "10", "3", "4"], 1)
    scores = json.loads(command("eval", "w.py", "photos", "--json", cwd=folder).stdout)
    assert (scores["patterns"], scores["accuracy"]) == (2, 1)


def test_each_object_has_its_position(folder):
    done = command(
        "run", "w.py", SAMPLES / "wrenches/tray.png", "broken.png", "--each-object", "--format=csv", cwd=folder
    )
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(row["object"], row["label"]) for row in rows] == [
        ("1", "10"),
        ("2", "4"),
        ("3", "6"),
        ("4", "15"),
        ("", ""),
    ]
    assert (float(rows[2]["x"]), float(rows[2]["y"])) == pytest.approx((100, 170), abs=4)
    assert rows[4]["message"].startswith("broken.png:1: the image")


def test_tokens_as_records_get_the_same_answers(folder, tmp_path):
    (tmp_path / "pen.asg").write_text(PEN)
    for model, name in (folder / "w.py", "wrenches"), (tmp_path / "pen.asg", "pendigits"):
        module, raw = attrigram.load(model), SAMPLES / f"{name}.jsonl"
        made = records(command("tokens", model, raw))
        assert not made[0].keys() & {"image", "strokes"}
        for result, expected in zip(
            module.recognize_batch(made), module.results_of_lines(module.MODEL, str(raw), raw.open("rb")), strict=True
        ):
            assert result.log_likelihood == pytest.approx(expected.log_likelihood, abs=0.01)


def test_tokens_are_drawn_before_a_grammar_is_fitted_or_has_rules(folder, tmp_path):
    done = command("tokens", GRAMMARS / "wrenches.asg", "photos", "broken.png", "-o", tmp_path / "a.png", cwd=folder)
    assert done.returncode == 1
    assert Image.open(tmp_path / "a.png").height > 3 * 340
    (tmp_path / "g.asg").write_text('grammar g\ninput signal(smooth=?) -> runs(slope, cuts=[?, ?], names="<=>")')
    command("tokens", tmp_path / "g.asg", SAMPLES / "ecg.jsonl", "--id", "synthetic-V", "-o", tmp_path / "b.svg")
    texts = [each.text for each in ElementTree.parse(tmp_path / "b.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert {"synthetic-V, labelled V", "<", "=", ">"} <= set(texts)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tokens", GRAMMARS / "rna.asg", "photos"], "has no front end"),
        (["tokens", "w.py", "photos", "--id", "x"], "no record has the id 'x'"),
        (["run", GRAMMARS / "rna.asg", "photos", "--each-object"], "a grammar that reads images"),
        (["run", "w.py", GRAMMARS.parent / "templates"], "holds no images"),
    ],
)
def test_a_wrong_request_is_explained(folder, arguments, words):
    done = command(*arguments, cwd=folder)
    assert done.returncode == 1
    assert words in done.stderr
