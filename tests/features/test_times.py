"""The type `time`: its spellings, the order of tokens, and what results show."""

from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.features.helpers import assert_batch_agrees, leaves, module_of

VISITS = """
given optional opened: time
feature wait = at - before(at, default=at)
terminal a(at: time, wait), b(at: time, wait), note(optional at: time, optional wait)
rule S(began: time, hour: id, day: id, took) -> x:a note? y:b {
  began = x.at; hour = hour(x.at); day = weekday(x.at); took = (y.at - x.at) / minutes(1)
}
shared { b.wait ~ normal(60, 60) }
"""
MOMENT = datetime(2024, 3, 25, 14, 5)
SECONDS = MOMENT.replace(tzinfo=UTC).timestamp()


@pytest.fixture(scope="module")
def module():
    return module_of(VISITS)


@pytest.mark.parametrize(
    "stamp",
    [
        *["2024-03-25T14:05:00Z", "2024-03-25 14:05", "2024-03-25T16:05:00.000+02:00", "20240325T140500", str(SECONDS)],
        *["3/25/2024 2:05 PM", "25/03/2024 14:05:00", "25.03.24 14:05", "3/25/24 14:05", "2024/3/25 14:05"],
        *["25-Mar-24 14:05", "March 25, 2024 2:05pm", "25/Mar/2024:07:05:00 -0700", "Mon, 25 Mar 2024 14:05:00 GMT"],
        *["2024-03-25 14:05:00 UTC", "Mon Mar 25 14:05:00 2024", "2024 Mar 25 14:05:00"],
        *[MOMENT, (MOMENT + timedelta(hours=1)).replace(tzinfo=timezone(timedelta(hours=1))), SECONDS, int(SECONDS)],
        *[pd.Timestamp(MOMENT), np.datetime64(MOMENT, "ns"), pa.scalar(MOMENT)],
    ],
    ids=repr,
)
def test_every_spelling_is_the_same_time(module, stamp):
    result = module.recognize("b a", at=[SECONDS + 90, stamp], opened=stamp)
    assert result.attributes == {"began": "2024-03-25T14:05:00Z", "hour": 14, "day": 0, "took": 1.5}
    assert leaves(result, "at") == ["2024-03-25T14:05:00Z", "2024-03-25T14:06:30Z"]


@pytest.mark.parametrize(
    ("stamp", "cause"),
    [
        ("03/04/2024", "is '03/04/2024', which may be 2024-03-04 or 2024-04-03"),
        ("Mar 25 14:05:00", "has no year"),
        ("2024-02-30", "must be a time"),
        ("2024-03-25 25:00", "no time of day"),
        ("2024-03-25 14:05 EST", "must be a time"),
        (True, "must be a time"),
    ],
)
def test_a_doubtful_time_is_refused(module, stamp, cause):
    with pytest.raises(ValueError, match=f"token 2: `at` .*{cause}"):
        module.recognize("a b", at=[0, stamp])


def test_one_date_settles_the_others_of_its_pattern(module):
    assert module.recognize("a b", at=["03/04/2024", "25/04/2024"]).attributes["began"] == "2024-04-03T00:00:00Z"
    assert module.recognize("a b", at=["03/04/2024", "04/25/2024"]).attributes["began"] == "2024-03-04T00:00:00Z"


def test_ties_keep_their_order_and_a_token_without_a_time_its_place(module):
    assert [module.recognize(each, at=[5, 5]).status for each in ("a b", "b a")] == ["accepted", "no_parse"]
    module = module_of("terminal a(at: time), b(at: time), c\nrule S -> c a c b")
    records = [{"symbols": "cbac", "at": [None, 9, 1, None]}, {"symbols": "cacb", "at": [None, 9, None, 1]}]
    assert assert_batch_agrees(module, records).label_index[:2].tolist() == [0, -1]


def test_batches_of_every_kind(module):
    later = MOMENT + timedelta(seconds=30)
    records = [{"symbols": ["b", "a"], "at": [later, MOMENT]}, {"symbols": ["a", "b"], "at": [MOMENT, None]}]
    for convert in list, pa.Table.from_pylist, lambda rows: pa.Table.from_pylist(rows).to_pandas():
        assert assert_batch_agrees(module, records, convert)[0].attributes["took"] == 0.5
    texts = [{"symbols": ["b", "a"], "at": stamps} for stamps in (["2024-01-02", "2024-01-01"], ["1/2/2024"] * 2)]
    assert_batch_agrees(module, texts, pa.Table.from_pylist)
    assert_batch_agrees(module, [{"symbols": "a b", "at": [date(2024, 1, 1)] * 2}], pa.Table.from_pylist)
    stamps = np.array([later, MOMENT], "datetime64[ns]")
    assert module.recognize_arrays([1, 0], [0, 2], at=stamps)[0] == module.recognize("b a", at=stamps)


def test_a_time_in_a_text_orders_its_lines():
    module = module_of(r"""
        input text(split="lines")
        terminal line(at: time, wait) = /(?P<stamp>\w+ +\d+ [\d:]+) .*/
        feature wait = before(len(symbol), default=0)
        feature at: time = "2024 " + stamp
        rule S(all: id) -> line+ { all = text() }
        shared { line.wait ~ normal(0, 9) }""")
    lines = ["Mar  5 14:00:09 second", "Mar  5 14:00:01 first"]
    result = module.recognize(text="\n".join(lines))
    assert (result.attributes["all"], leaves(result, "wait")) == ("\n".join(lines[::-1]), [0, 21])
    assert_batch_agrees(module, [{"text": "\n".join(lines)}, {"text": lines[0]}])


def test_a_stream_refuses_a_token_from_the_past(module):
    stream = module.stream().push("a", at=MOMENT)
    with pytest.raises(ValueError, match="token 2: `at` is 1970-01-01T00:00:05Z, before 2024"):
        stream.push("b", at=5)
    assert stream.copy().push("b", at="2024-03-25T14:06").result().attributes["took"] == 1
