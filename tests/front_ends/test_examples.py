"""The example grammars that have a front end, as they are shipped."""

import json

import pytest

from attrigram.files import read_sources
from attrigram.pipeline import compile_sources
from tests.front_ends.drawings import SAMPLES
from tests.front_ends.helpers import GRAMMARS
from tests.front_ends.test_language import run_with_only

IMAGES = ["numpy", "contourpy", "PIL"]
LIBRARIES = {"wrenches": IMAGES, "fasteners": IMAGES, "pendigits": ["numpy"], "ecg": ["numpy"]}


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_module_knows_its_synthetic_samples_with_only_the_libraries_in_its_header(name):
    module, data = GRAMMARS.parent / "generated" / f"{name}.py", SAMPLES / f"{name}.jsonl"
    needs = "numpy, contourpy and pillow" if "PIL" in LIBRARIES[name] else "numpy"
    assert f"Needs Python 3.11, {needs}." in module.read_text(encoding="utf-8")
    results = run_with_only(LIBRARIES[name], module, data).stdout.splitlines()
    labels = [json.loads(line)["label"] for line in data.read_text().splitlines()]
    assert [json.loads(line)["label"] for line in results] == labels


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_fitted_form_has_the_front_end_of_its_source(name):
    free, fitted = (compile_sources(read_sources([GRAMMARS / f"{name}{end}"])) for end in (".asg", ".fitted.asg"))
    assert [grammar.input for grammar in free.model.grammars] == [grammar.input for grammar in fitted.model.grammars]
    assert not free.warnings
