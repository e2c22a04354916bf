"""A symbol, an id or a key means the same through every way into a module."""

import json
import math
import unicodedata
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import attrigram

HERE = Path(__file__).parent
NFD = unicodedata.normalize("NFD", "café")
MANY = 120  # enough to be scored by column
IDS = """grammar g
given zone: id
terminal tap(kind: id)
rule S -> tap
class c {
  zone ~ categorical({7: 0.3, "8": 0.2, 1: 0.15, "False": 0.1, "café": 0.08, "07": 0.06, "NA": 0.04}, other=0.01)
  tap.kind ~ categorical({"7": 0.3, 8: 0.2, "true": 0.15, 0: 0.1, "NFD": 0.08, "07": 0.06, "NA": 0.04}, other=0.01)
}""".replace("NFD", NFD)
WORDS = """grammar g
SPELLING
terminal create_fine, up, listed = "Send Fine" | "1" | "café" | "A" | "v1.5" | "true" | "open" | "Open", rest = else
rule S -> create_fine [0.4] | up [0.3] | listed [0.2] | rest [0.1]"""
loads = cache(attrigram.loads)


def scores(module, record):
    """The first class's likelihood through a call, a stream, and batches of dicts, pandas and Arrow."""
    records = [record] * MANY
    found = [module.recognize(**record), *(module.recognize_batch(x)[0] for x in ([record], records))]
    logs = [next(iter(result.log_likelihood.values())) for result in found]
    for table in records, pd.DataFrame(records), pa.Table.from_pylist(records):
        logs.append(module.recognize_batch(table).log_likelihood[-1, 0])
    return [0 if log is None else math.exp(log) for log in logs]


@pytest.mark.parametrize(
    ("share", "spellings"),
    [
        (0.3, [7, "7", 7.0, "7.0", " 7", np.int8(7), np.float32(7), np.str_("7"), Decimal("7.00"), b"7"]),
        (0.2, [8, "8", 8.0]),
        (0.15, [True, "true", "TRUE", "True", 1, "1", np.True_]),
        (0.1, [False, "false", "False", 0, "0.0"]),
        (0.08, ["café", NFD]),
        (0.06, ["07"]),
        (0.04, ["NA"]),
        (0.01, ["007", "na", "7.5", "CAFÉ", 9]),
    ],
)
def test_an_id(share, spellings):
    module = loads(IDS)
    for value in spellings:
        found = scores(module, {"symbols": "tap", "zone": value, "kind": [value]})
        arrays = module.recognize_arrays([0], [0, 1], zone=np.array([value]), kind=[value])
        streamed = module.stream(zone=value).push("tap", kind=value)
        found += [math.exp(arrays.log_likelihood[0, 0]), math.exp(streamed.log_likelihood["c"])]
        assert found == pytest.approx([share**2] * len(found)), value


def test_ids_that_are_missing_or_malformed():
    module = loads(IDS)
    zones = np.array([7, pd.NA, 1.5, None, math.inf, ""], object)
    batch = module.recognize_arrays([0] * 6, range(7), zone=zones, kind=[7] * 6)
    assert [result.status for result in batch] == ["accepted"] + ["invalid"] * 5
    assert batch[2].message == "`zone` must be an integer or text, not 1.5"
    with pytest.raises(ValueError, match="`zone` is missing"):
        module.recognize("tap", zone=pd.NA, kind=[7])


@pytest.mark.parametrize("engine", ["finite", "dfa", "forest"])
def test_expressions_see_ids_as_they_spell_them(engine):
    module = loads(
        'grammar g; given a: id, b: id; let RATE = {"7": 2, "True": 3}\n'
        'rule S(rate, same) -> "x" { rate = RATE[a]; same = 1 if b == "8" or b == 9 else 0 }',
        engine=engine,
    )
    found = [module.recognize("x", a=a, b=b).attributes for a, b in [(7, 8), ("TRUE", "9"), (7.0, "08")]]
    assert found == [{"rate": 2, "same": 1}, {"rate": 3, "same": 1}, {"rate": 2, "same": 0}]


@pytest.mark.parametrize(
    ("symbol", "default", "loose", "exact"),
    [
        *((each, 0.4, 0.4, 0.1) for each in ["Create Fine", "CREATE-FINE", "createFine", " create_fine"]),
        ("UP", 0.1, 0.3, 0.1),
        *((each, 0.1, 0.2, 0.1) for each in ["send_fine", "a", "TRUE", "CAFÉ"]),
        *((each, 0.2, 0.2, 0.2) for each in [1, 1.0, "1.0", NFD, True]),
        *((each, 0.1, 0.1, 0.1) for each in ["01", "-1", "v15", "A-", "OPEN", "create_fines"]),
    ],
)
def test_a_symbol(symbol, default, loose, exact):
    for statement, share in ("", default), ("spelling loose", loose), ("spelling exact", exact):
        module = loads(WORDS.replace("SPELLING", statement))
        found = scores(module, {"symbols": [symbol]})
        found.append(math.exp(module.stream().push(symbol).log_likelihood["g"]))
        assert found == pytest.approx([share] * len(found)), statement


@pytest.mark.parametrize("engine", ["finite", "dfa", "lr", "trellis", "chart", "forest"])
def test_every_engine_takes_a_respelled_symbol(engine):
    module = loads(
        "grammar g; terminal open_file, close; rule S -> open_file close [0.25] | close [0.75]", engine=engine
    )
    assert scores(module, {"symbols": "Open-File CLOSE"}) == pytest.approx([0.25] * 6)


def test_a_scan_finds_respelled_symbols():
    module = loads("grammar g; terminal open_file, close(took = 1); rule S -> open_file close")
    symbols = ["idle"] * 30 + ["Open File", "CLOSE"] + ["idle"] * 30
    assert module.scan({"Symbols": symbols}, threshold=0).spans.tolist() == [[30, 32]]


def test_where_letters_differ_by_case_an_unknown_one_stays_unknown():
    module = loads('grammar g; spelling loose; rule S -> "a" | "A" | "b"')
    assert module.recognize("B").status == "no_parse"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_string_of_characters_in_either_unicode_form(form):
    symbols = " ".join(f'"{each}"' for each in unicodedata.normalize(form, "é한"))
    module = loads(f"grammar g; rule S -> {symbols}")
    for given in "NFC", "NFD":
        assert scores(module, {"symbols": unicodedata.normalize(given, "é한")}) == [1] * 6


@pytest.mark.parametrize("engine", ["finite", "dfa", "lr", "trellis"])
def test_keys(engine):
    module = loads(
        "grammar g; given arm_length = 1; terminal a(force); rule S -> a\n"
        "class c { arm_length ~ normal(0, 1); a.force ~ normal(0, 1) }",
        engine=engine,
    )
    want = [math.exp(-2.5) / math.tau]
    assert scores(module, {"symbols": "a", "force": [1.0], "Arm Length": 2}) == pytest.approx(want * 6)
    assert scores(module, {"Symbols": "a", "FORCE": [1.0], "armLength": 2}) == pytest.approx(want * 6)
    assert scores(module, {"symbols": "a", "force": [1.0], "arm_length": 2, "ArmLength": 9}) == pytest.approx(want * 6)
    arrays = module.recognize_arrays([0], [0, 1], Force=[1.0], ARM_LENGTH=[2])
    streamed = module.stream(ArmLength=2).push("a", Force=1.0).result()
    assert np.exp([arrays.log_likelihood[0, 0], streamed.log_likelihood["c"]]) == pytest.approx(want * 2)
    twice = {"symbols": "a", "force": [1.0], "Arm Length": 2, "armLength": 3}
    for records in [twice] * MANY, pa.Table.from_pylist([twice] * MANY):
        assert (
            module.recognize_batch(records)[0].message == "the keys 'Arm Length' and 'armLength' are both `arm_length`"
        )


def test_a_records_id():
    module = loads('grammar g; rule S -> "a"')
    table = pd.DataFrame({"ID": [7, None] * MANY, "symbols": "a"})
    for records in table, table.to_dict("records"), pa.Table.from_pandas(table):
        assert [result.id for result in module.recognize_batch(records)[:2]] == ["7", "2"]


def test_a_null_that_holds_bytes_shifts_no_row():
    module = loads('grammar g; rule S -> ("α" @a | "β" @b)+\nclass a { rule S.1.1: a 1 }\nclass b { rule S.1.1: b 1 }')
    full = pa.array(["βββ", "ααα"] * MANY)
    validity = pa.array([False] + [True] * (len(full) - 1)).buffers()[1]
    symbols = pa.Array.from_buffers(pa.string(), len(full), [validity, *full.buffers()[1:]])
    assert module.recognize_batch(pa.table({"symbols": symbols})).label_index.tolist() == [-1, 0] + [1, 0] * (MANY - 1)


def test_twins_that_an_earlier_release_fitted_keep_their_scores():
    module = attrigram.load(HERE / "fitted-by-0.1.0.asg")
    records = [json.loads(line) for line in (HERE / "scored-by-0.1.0.jsonl").read_text().splitlines()]
    want = np.array([record["scores"] for record in records])
    assert np.array([list(module.recognize(**each).log_likelihood.values()) for each in records]) == pytest.approx(want)
    assert module.recognize_batch(records).log_likelihood == pytest.approx(want)
