"""What each level of an UpWrite holds, for good input and bad."""

import json
import math

import numpy as np
import pytest

import attrigram
from attrigram.data import tokens
from tests.front_ends.helpers import front, last_level
from tests.upwrite.drawings import ink, solid

SEGMENTS = "points() -> ball(radius=0.11) -> link(spread=0.022, shortest=0.5)"
WHOLE = f"{SEGMENTS} -> faces(gap=0.7) -> all(order=8)"
CUBE = solid("cube", 0.55, wobble=1, seed=2)


def counts(level):
    return [int(level.givens[f"{name}_count"][0]) for name in ("segment", "corner", "face")]


@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize("turn", [0.4, 0.0, 1.3])
def test_a_clean_cube_has_nine_segments_and_three_faces(turn, width):
    levels = tokens.read(front(WHOLE), {"image": solid("cube", turn, width=width)}).levels
    assert counts(levels[-1]) == [9, 7, 3]
    assert levels[3].columns["parts"].tolist() == [4, 4, 4]


def test_faces_close_in_three_dimensions():
    corners = np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
    points = np.concatenate([np.linspace(corners[i], corners[j], 80) for i in range(4) for j in range(i)])
    assert counts(last_level(WHOLE.replace("points()", "points(dim=3)"), points=points)) == [6, 4, 4]


def test_crossing_lines_stay_whole_and_close_no_face():
    level = last_level(f"{SEGMENTS} -> faces()", strokes=[[[0, 0], [9, 9]], [[0, 9], [9, 0]]])
    assert counts(level) == [2, 0, 0]
    assert sorted(level.columns["angle"]) == pytest.approx([-math.pi / 4, math.pi / 4], abs=0.02)


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_moments_survive_any_number_of_levels(dim):
    points = np.random.default_rng(dim).normal(size=(300, dim)) * np.arange(1, dim + 1)
    steps = f"points(dim={dim}, size=0) -> ball(radius=1) -> ball(radius=3) -> link() -> all()"
    top = last_level(steps, points=points).columns
    assert top["n"] == [300]
    assert top["cov"][0] == pytest.approx(np.cov(points.T, bias=True).ravel(), abs=1e-5)


def test_order_and_position_change_nothing():
    points, rng = ink(CUBE), np.random.default_rng(0)
    expected = last_level(WHOLE, image=CUBE)
    for moved in rng.permutation(points), points + [1000, -77], rng.permutation(points) * 3 + [0.123, 1e4 / 7]:
        level = last_level(WHOLE, points=moved)
        for name, column in expected.columns.items():
            assert level.columns[name] == pytest.approx(column, abs=1e-9), name


def test_shape_ignores_stretch_and_rotation_and_stops_at_its_order():
    points = ink(solid("pyramid"))
    shapes = [
        last_level("points() -> all(order=4)", points=p).columns["shape"][0]
        for p in (points, points @ [[1, 2], [-3, 1]])
    ]
    assert shapes[0] == pytest.approx(shapes[1])
    assert shapes[0][:9].all()
    assert not shapes[0][9:].any()


def test_ink_may_be_light_or_only_an_edge():
    block = np.pad(np.ones((10, 10)), 3)
    assert last_level("points()", image=block).offsets[1] == last_level("points()", image=1 - block).offsets[1] == 100
    assert last_level("points(edge=True)", image=block).offsets[1] == 36


@pytest.mark.parametrize("source", ["contour()", "strokes(samples=200)"])
@pytest.mark.parametrize("engine_reads", ["parts", "shape[17]"])
def test_the_stages_follow_other_sources(source, engine_reads):
    radius = 4 if "contour" in source else 0.1
    module = attrigram.loads(
        f"grammar g\ninput {source} -> ball(radius={radius}) -> link(spread={radius / 4})\n"
        f"terminal side({engine_reads}) = any\nrule S(sides) -> xs:side+ {{ sides = count(xs) }}"
    )
    record = {"image": np.pad(np.ones((60, 60)), 5), "strokes": [[[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]]}
    assert module.recognize(**record).attributes == {"sides": 4}


@pytest.mark.parametrize(
    "points",
    [
        [[3, 4]],
        [[3, 4]] * 50,
        [[i, 2 * i] for i in range(90)],
        [[0, 0], [0, 1]] * 20,
        [[0, 0], [1e100, 1]],
        [[0, 0], [1e-300, 0]],
    ],
)
@pytest.mark.parametrize("steps", [WHOLE, "points(size=0) -> link() -> faces() -> all()", "points() -> faces()"])
def test_degenerate_sets_have_finite_moments(steps, points):
    with np.errstate(all="raise", under="ignore"):
        reading = tokens.read(front(steps), {"points": points})
    json.dumps(tokens.token_record(front(steps), {}, reading), allow_nan=False)
    assert reading.levels[-1].offsets[1] > 0


@pytest.mark.parametrize(
    "record, cause",
    [
        ({"points": []}, "no points"),
        ({"points": [[1, 2], [1, 2, 3]]}, "mixed dimensions: point 2 has 3"),
        ({"points": [[1, 2, 3]]}, "`dim=2`"),
        ({"points": [1, 2]}, "list of points"),
        ({"points": "ab"}, "list of points"),
        ({"points": [[1, 2], [None, 2]]}, "point 2 of `points` has NaN"),
        ({"image": np.zeros((9, 9))}, "blank"),
        ({}, "`points` or `image` or `strokes` is missing"),
    ],
)
def test_bad_input_has_a_named_cause(record, cause):
    with pytest.raises(tokens.Unreadable, match=cause):
        tokens.read(front(WHOLE), record)
