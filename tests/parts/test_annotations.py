import pytest

from attrigram.learn.annotations import AnnotationReader
from attrigram.learn.span_scores import SpanScores

WORDS = [(0, 2), (3, 7), (8, 11), (13, 15)]
READER = AnnotationReader(["Number", "Street"], one_token_labels=["Number"])


def spans(*each, **more):
    return {"spans": [dict(zip(("start", "end", "label"), span)) for span in each], **more}


@pytest.mark.parametrize(
    "record",
    [
        spans((3, 11, "Street"), (0, 2, "Number")),
        {"Spans": '[[0, 3, "number"], [3.0, 12, "Street"]]'},
        {"tags": ["Number", "Street", "Street", None]},
        {"tags": "B-Number B-Street I-Street O"},
        {"tags": ["S-Number", "I-Street", "E-Street", ""], "partial": "FALSE"},
    ],
)
def test_every_form_gives_the_same_tokens(record):
    found = READER.read_over(record, WORDS)
    assert found.places == ((0, 1, "Number"), (1, 3, "Street"))
    assert not found.is_partial


def test_equal_tags_in_a_row():
    found = READER.read_over({"tags": "Number Number B-Street B-Street"}, WORDS)
    assert [span[:2] for span in found.spans] == WORDS


def test_a_record_without_parts_is_not_bare():
    assert READER.read_over({"spans": []}, WORDS).places == ()
    assert READER.read_over({"spans": None, "tags": ""}, WORDS) is None


def test_a_step_moves_an_end_to_the_nearest_edge():
    found = AnnotationReader(step=4).read_over(spans((3, 9, "P")), [(0, 4), (4, 8), (8, 12)], is_signal=True)
    assert found.places == ((1, 2, "P"),)
    assert found.spans == ((3, 9, "P"),)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (spans((13, 16, "Street")), "`Street` from 13 to 16 is out of range"),
        (spans((0, 7, "Street"), (3, 11, "Street")), "from 3 to 11 crosses the span `Street` from 0 to 7"),
        (spans((3, 9, "Street")), "ends inside the token from 8 to 11"),
        (spans((3, 7, "City")), "a label that the grammar lacks; its parts are `Number` and `Street`"),
        (spans((3, 3, "Street")), "is empty"),
        (spans((11, 13, "Street")), "has no token in it"),
        (spans((0.5, 2, "Street")), "span 1: `start` must be a whole number"),
        (spans((0, 2)), "span 1 must have"),
        (spans(partial="maybe"), "`partial` must be true or false"),
        ({"tags": ["O"]}, "`tags` has 1 value for 4 tokens"),
    ],
)
def test_faults(record, message):
    with pytest.raises(ValueError, match=message):
        READER.read_over(record, WORDS)


def test_scores():
    scores = SpanScores(tolerance=1)
    assert scores.add([(0, 5, "P")], [(1, 5, "P")])
    assert not scores.add([(0, 5, "P"), (7, 9, "T")], [(0, 8, "P"), (7, 9, "T"), (9, 10, "T")])
    assert scores.add([(0, 5, "P")], [(0, 5, "P"), (7, 9, "T")], is_partial=True)
    total = scores.overall
    assert (total.precision, total.recall, total.f1, scores.wholly_right) == (3 / 5, 3 / 4, 6 / 9, 2 / 3)
    assert scores.labels["P"].end_errors == [0, 3, 0]
