"""Text, times and features in the commands and in `infer`."""

import random
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attrigram
from tests.terminal import jsonl, run, write

TICKETS = """grammar tickets
feature wait = at - before(at, default=at)
terminal open(at: time), close(at: time, wait)
rule Ticket(opened: time, took) -> open close { opened = open.at; took = close.wait / hours(1) }
"""
WORDS = r"""grammar words
input text()
feature symbol = lower(symbol)
feature ending: id = symbol[-2:]
terminal word(ending: id) = /[a-z]+/, num(value) = /(?P<value>\d+)/
rule Order(what: id) -> num ws:word+ { what = text(ws) }
class * { word.ending ~ categorical(?); num.value ~ normal(?) }
class few {}
class many {}
"""


def tickets(tmp_path, *stamps):
    rows = [f"{i // 2},{['close', 'open'][i % 2]},{stamp}\n" for i, stamp in enumerate(stamps)]
    return write(tmp_path / "t.asg", TICKETS), write(tmp_path / "t.csv", "".join(["id,symbol,at\n", *rows]))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["2024-04-03 12:00", "2024-04-03T10:00:00Z"], ["20240426", "20240425"]),
        (["03/04/2024 12:00", "03/04/2024 10:00"], ["26/04/2024", "25/04/2024"]),
        (["4/3/24 12:00 PM", "4/3/24 10:00 AM"], ["4/26/24", "4/25/24"]),
        (["03.04.2024 12:00", "1712138400"], ["26-Apr-2024", "25 April 2024"]),
    ],
)
def test_a_table_s_dates_are_read_as_the_whole_file_shows(tmp_path, first, second):
    ran = run("run", *tickets(tmp_path, *(first + second) * 60))
    expected = [{"opened": "2024-04-03T10:00:00Z", "took": 2}, {"opened": "2024-04-25T00:00:00Z", "took": 24}]
    assert [each["attributes"] for each in ran.records] == expected * 60


def test_dates_that_read_two_ways_get_one_message(tmp_path):
    ran = run("run", *tickets(tmp_path, "01/01/2024", "01/01/2024", *["04/03/2024", "03/03/2024"] * 9))
    assert (ran.status, ran.out, ran.err.count("\n")) == (1, "", 1)
    assert "t.csv:4: `at` is '04/03/2024', which may be 2024-03-04 or 2024-04-03" in ran.err


def test_one_bad_date_costs_only_its_record(tmp_path):
    ran = run("run", *tickets(tmp_path, *["2024-01-02", "2024-01-01"] * 2, "2024-01-01", "04/03/2024"))
    assert [each["status"] for each in ran.records] == ["accepted", "accepted", "invalid"]


def test_times_in_parquet_and_json(tmp_path):
    model = write(tmp_path / "t.asg", TICKETS)
    stamps = [datetime(2024, 4, 3, 12), datetime(2024, 4, 3, 10)]
    pq.write_table(pa.Table.from_pylist([{"symbols": ["close", "open"], "at": stamps}] * 150), tmp_path / "t.parquet")
    mixed = [{"symbols": "close open", "at": [each, 1712138400]} for each in ("2024-04-03T12:00", 1712145600.0)]
    for data in tmp_path / "t.parquet", write(tmp_path / "t.jsonl", jsonl(*mixed * 75)):
        found = [each["attributes"] for each in run("run", model, data).records]
        assert found == [{"opened": "2024-04-03T10:00:00Z", "took": 2}] * 150


def test_a_text_grammar_in_every_command(tmp_path):
    orders = [
        {"text": f"{1 + i % 3 + 20 * (i % 2)} Red {['Pen', 'Pens'][i % 2]}", "label": ["few", "many"][i % 2]}
        for i in range(12)
    ]
    data = write(tmp_path / "d.jsonl", jsonl(*orders))
    model = write(tmp_path / "w.asg", WORDS)
    fitted = tmp_path / "f.asg"
    tokens = run("tokens", model, data)
    assert tokens.records[0] | {"id": ""} == orders[0] | {
        "id": "",
        "symbols": ["1", "Red", "Pen"],
        "symbol": ["1", "red", "pen"],
        "ending": ["1", "ed", "en"],
        "value": [1, None, None],
    }
    assert run("fit", model, data, "-o", fitted).status == 0
    results = run("run", fitted, data).records
    assert [(each["label"], each["attributes"]["what"]) for each in results[:2]] == [
        ("few", "Red Pen"),
        ("many", "Red Pens"),
    ]
    assert run("run", fitted, stdin=tokens.out).records == results
    assert "word.ending" in run("explain", fitted, data, "--id", "1").out
    assert "regular expression" in run("sample", fitted).err
    changed = write(tmp_path / "c.asg", fitted.read_text().replace("[-2:]", "[-3:]").replace("[a-z]+", "[b-z]+"))
    assert "+ feature ending: id = symbol[-3:]" in run("diff", fitted, changed).out
    for each in fitted, changed:
        run("compile", each, "-o", each.with_suffix(".py"))
    shown = run("diff", fitted.with_suffix(".py"), changed.with_suffix(".py")).out
    assert "[-3:]" in shown
    assert "- 0 a\n" in shown


def events(rng, count, start, spell):
    for i in range(count):
        waits = [rng.expovariate(1 / [600, 60000][i % 2]) for _ in range(3)]
        times = [start + timedelta(days=i + 100 * (i % 2), seconds=sum(waits[:k])) for k in range(4)]
        yield {
            "label": ["quick", "slow"][i % 2],
            "symbols": list("dcba"),
            "when_": list(map(spell, times[::-1])),
            "day": str(times[0]),
        }


@pytest.mark.parametrize("spell", [str, lambda moment: round(moment.timestamp() * 1000)], ids=["text", "milliseconds"])
def test_infer_learns_from_waits_and_never_from_the_date(spell):
    rng = random.Random(0)
    inferred = attrigram.infer(list(events(rng, 60, datetime(2024, 1, 1), spell)), budget=1)
    assert "not used, as dates, which say nothing of new records: `day`" in inferred.notes
    later = list(events(rng, 60, datetime(2031, 1, 1), spell))
    results = attrigram.loads(inferred.text).recognize_batch(later)
    assert sum(result.label == each["label"] for result, each in zip(results, later)) >= 55
    assert list(results[0].won.pattern.symbols) == list("abcd")


def test_infer_reads_the_text_of_a_table(tmp_path):
    rng = random.Random(0)
    words = {"spam": ["WIN", "Prize", "free", "the"], "ham": ["lunch", "Meeting", "notes", "the"]}
    rows = [f"{i},{label},{' '.join(rng.choices(words[label], k=5))}!\n" for i, label in enumerate([*words] * 20)]
    data = write(tmp_path / "d.csv", "".join(["id,label,text\n", *rows]))
    assert run("infer", data, "--budget", 1, "-o", tmp_path / "g.asg").status == 0
    assert attrigram.load(tmp_path / "g.asg").recognize(text="Free prize, win the prize!").label == "spam"
    assert run("fit", tmp_path / "g.asg", data, "--refit", "-o", tmp_path / "h.asg").status == 0
