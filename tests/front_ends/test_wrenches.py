"""Tsai and Fu's experiment, on synthetic drawings."""

import re

import pytest

import attrigram
from tests.front_ends.drawings import WRENCHES, disc, nicked_wrench, picture, tray, wrench_picture
from tests.front_ends.helpers import true_wrenches


@pytest.fixture(scope="module")
def wrenches():
    return attrigram.loads(true_wrenches())


@pytest.mark.parametrize("label", WRENCHES)
def test_the_parts_are_measured_within_a_pixel(wrenches, label):
    for image in wrench_picture(label, 0), wrench_picture(label, 1)[::-1]:
        result = wrenches.recognize(image=image)
        assert (result.label, result.edits) == (label, [])
        assert list(result.attributes.values()) == pytest.approx(WRENCHES[label], abs=1)


def test_error_correction_reads_past_a_nick(wrenches):
    exact = attrigram.loads(re.sub("errors.*", "", true_wrenches()))
    assert exact.recognize(image=nicked_wrench()).status == "no_parse"
    result = wrenches.recognize(image=nicked_wrench())
    assert (result.label, [edit["edit"] for edit in result.edits]) == ("3", ["insert", "insert"])
    assert [child.name for child in result.tree.children] == ["Head", "edge", "Head", "edge"]


def test_another_shape_does_not_parse(wrenches):
    assert wrenches.recognize(image=picture(disc(40, 100 + 100j))).status == "no_parse"


def test_every_object_gets_an_answer(wrenches):
    found = wrenches.recognize_objects(tray())
    assert [each.result.label for each in found] == ["10", "4", "6", "15"]
    assert all(left < x < right and top < y < bottom for (x, y), (left, top, right, bottom), _ in found)
