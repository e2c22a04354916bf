"""Reading and printing by column give what a module gives for each record by itself."""

import csv
import io
import json
import os
import random
from unittest import mock

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attrigram
from attrigram.data import blocks as reading
from attrigram.data import parquet_blocks
from attrigram.scale import columns, printing
from attrigram.scale.scoring import Scorer
from tests.properties.cases import make_case
from tests.terminal import CHROMOSOME, jsonl, run, write

GRAMMAR = """grammar g
given gain = 1
terminal b(v, optional at[2], tag: id = "none"), c
rule S(total, n: id, tag: id, at[2]) -> x:b c? { total = gain * x.v; n = 1; tag = x.tag; at = x.at }
class "sm,all" { total ~ normal(0, 3) }
class "=large" { total ~ normal(10, 3) }
reject when posterior < 0.6
"""
REGULAR = """grammar g
terminal tap(v), c
rule S(total) -> xs:tap+ c? { total = sum(xs.v) }
class small { total ~ normal(0, 3) }
class large { total ~ normal(10, 3) }
"""
PROFILES = ["finite", "finite-small", "regular", "regular-undefined", "regular-ambiguous", "hidden-markov", "dense"]
BAD_LINES = [
    b"{oops",
    b"",
    b"7",
    b"{}",
    b'{"symbols": "b", "v": [1]} {"symbols": "b", "v": [1]}',
    b'{"symbols": "b",\n"v": [1]}',
    b'{"symbols": "b", "v": [1], "note": "\xe9"}',
    b'\xef\xbb\xbf{"symbols": "bc", "v": [1, NaN], "id": 123456789012345678901234567890}',
    b'{"symbols": "b", "v": ["1"]}',
    b'{"symbols": "b", "v": [1e999]}',
    b'{"symbols": "b", "v": [true], "id": 1.5}',
    b'{"symbols": "b", "v": [1, 2]}',
    b'{"symbols": "b", "v": [null]}',
    b'{"symbols": "b", "v": [1], "at": [[1]]}',
    b'{"symbols": "b", "v": [1], "at": [[1, null]]}',
    b'{"symbols": "b", "v": [1], "gain": "x"}',
    b'{"symbols": ["b", "c"], "v": [1, null], "id": "-1"}',
    b'{"symbols": " b c", "v": [1, null], "id": "a\\"\\n,\\u00e9"}',
    b'{"symbols": "b cc", "v": [1, null]}',
    b'{"symbols": "b\\u00e9", "v": [1, null]}',
    b'{"symbols": "", "id": ""}',
]


def records(count=300):
    chance, found = random.Random(0), []
    for i in range(count):
        symbols = chance.choice(["b", "bc", "bc", "cb"])
        values = {"v": chance.uniform(0, 10), "at": [1.5, i], "tag": chance.choice(["7", "é,"])}
        record = {"id": f"r{i}", "label": chance.choice(["sm,all", "=large"]), "symbols": symbols, "gain": 1 + i % 2}
        found.append(record | {name: [x if s == "b" else None for s in symbols] for name, x in values.items()})
    return found


def assert_close(got, expected):
    assert type(got) is type(expected), (got, expected)
    if isinstance(expected, dict):
        assert list(got) == list(expected)
        got, expected = list(got.values()), list(expected.values())
    if isinstance(expected, list):
        for pair in zip(got, expected, strict=True):
            assert_close(*pair)
    else:
        assert got == expected or got == pytest.approx(expected, rel=1e-9, abs=1e-12)


def both_ways(*arguments):
    """The quick answer, the careful one, and how many blocks went by column."""
    with mock.patch.object(columns, "Scored", wraps=columns.Scored) as scored:
        quick = run(*arguments)
    with mock.patch.object(Scorer, "by_column", return_value=None):
        careful = run(*arguments)
    assert (quick.status, quick.err) == (careful.status, careful.err)
    return quick, careful, scored.call_count


def cells(text):
    def value(cell):
        try:
            return json.loads(cell)
        except ValueError:
            return cell

    return [list(map(value, row)) for row in csv.reader(io.StringIO(text, newline=""))]


@pytest.fixture(autouse=True)
def small_files_count(monkeypatch):
    monkeypatch.setattr(reading, "_FEWEST_RECORDS", 0)


@pytest.fixture
def grammar(tmp_path):
    return write(tmp_path / "g.asg", GRAMMAR)


def test_bad_lines_cost_only_themselves(grammar, tmp_path):
    lines = jsonl(*records()).encode().splitlines()
    for i, line in enumerate(BAD_LINES):
        lines.insert(10 * i + 1, line)
    (data := tmp_path / "d.jsonl").write_bytes(b"\n".join(lines))
    with mock.patch.object(printing, "_woven", wraps=printing._woven) as woven:
        quick, careful, blocks = both_ways("run", grammar, data)
    assert blocks == woven.call_count == 1
    assert_close(quick.records, careful.records)
    assert {record["status"] for record in quick.records} == {"accepted", "rejected", "no_parse", "invalid"}
    assert_close(*(cells(ran.out) for ran in both_ways("run", grammar, data, "--format", "csv")[:2]))
    assert_close(*(ran.records for ran in both_ways("eval", grammar, data, "--json")[:2]))


@pytest.mark.parametrize("line", BAD_LINES)
def test_one_bad_line(grammar, tmp_path, line):
    (data := tmp_path / "d.jsonl").write_bytes(
        jsonl(*records(120)).encode() + line + b"\n" + jsonl(*records(2)).encode()
    )
    assert_close(*(ran.records for ran in both_ways("run", grammar, data)[:2]))


def test_blocks_keep_count_of_records_and_lines(grammar, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_PIECE_BYTES", 2**13)
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 2**14)
    lines = ['{"symbols": "b", "v": [1]}\r\n'] * 3000
    lines[900], lines[2500] = "\r\n", "{}\r\n"
    (data := tmp_path / "d.jsonl").write_bytes("".join(lines).rstrip().encode())
    results = run("run", grammar, data).records
    assert [result["id"] for result in results] == list(map(str, range(1, 3000)))
    assert [(r["id"], r["message"]) for r in results if "message" in r] == [
        ("2500", f"{data}:2501: `symbols` is missing")
    ]


def test_a_regular_grammar_with_long_symbols(tmp_path):
    made = [{"symbols": " tap" * (i % 5), "v": [i / 50] * (i % 5)} for i in range(200)]
    data = write(tmp_path / "d.jsonl", jsonl(*made))
    with mock.patch.object(printing, "_woven", wraps=printing._woven) as woven:
        quick, careful, _ = both_ways("run", write(tmp_path / "g.asg", REGULAR), data)
    assert woven.called
    assert_close(quick.records, careful.records)


@pytest.mark.parametrize("has_tokens", [False, True])
def test_parquet(grammar, tmp_path, monkeypatch, has_tokens):
    monkeypatch.setattr(parquet_blocks, "_BLOCK_VALUES", 2500)
    made = records(500)
    made[7]["v"] = [None] * len(made[7]["v"])
    table = pd.DataFrame([record | {"symbols": list(record["symbols"])} for record in made])
    if has_tokens:
        table = table.explode(["symbols", "v", "at", "tag"], ignore_index=True).rename(columns={"symbols": "symbol"})
        table.loc[table.index[table["id"].duplicated()][-1], "gain"] = 9
    table.to_parquet(data := tmp_path / "d.parquet", row_group_size=333)
    quick, careful, blocks = both_ways("run", grammar, data)
    assert blocks > 1 and [record["id"] for record in quick.records] == [record["id"] for record in made]
    assert_close(quick.records, careful.records)
    assert sum(record["status"] == "invalid" for record in quick.records) == 1 + has_tokens
    assert quick.records[7]["message"].startswith(f"{data}:{table.index[table['id'] == 'r7'][0] + 1}: token")
    assert_close(*(ran.records for ran in both_ways("eval", grammar, data, "--json")[:2]))


def test_a_lean_module_is_run_by_column(tmp_path):
    table = pa.table({"symbols": ["dbabcbabdaca"] * 100, "length": [[4.5] * 12] * 100})
    pq.write_table(table, data := tmp_path / "d.parquet")
    quick, careful, blocks = both_ways("run", CHROMOSOME, data)
    assert blocks == 1
    assert_close(quick.records, careful.records)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ATTRIGRAM_SEEDS", 1))))
@pytest.mark.parametrize("profile", PROFILES)
def test_random_grammars(tmp_path, profile, seed):
    case = make_case(profile, seed)
    grammar, data = write(tmp_path / "g.asg", str(case.grammar)), write(tmp_path / "d.jsonl", jsonl(*case.records * 15))
    assert_close(*(ran.records for ran in both_ways("run", grammar, data)[:2]))


TABLES = {
    "arrow": pa.Table.from_pylist,
    "sliced": lambda made: pa.concat_tables(
        [pa.Table.from_pylist(made[-3:] + made)[3:50], pa.Table.from_pylist(made)[47:]]
    ),
    "polars": pl.DataFrame,
    "categorical": lambda made: pl.DataFrame(made).cast({"symbols": pl.Categorical, "tag": pl.List(pl.Categorical)}),
    "fixed": lambda made: pl.DataFrame(made).cast({"at": pl.List(pl.Array(pl.Float32, 2))}),
    "pandas": lambda made: pd.DataFrame([{k: v for k, v in each.items() if v is not None} for each in made]),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_module_takes_tables(kind):
    module, made = attrigram.loads(GRAMMAR), [record | {"at": [[1.5, 2.5]] * len(record["v"])} for record in records()]
    for i, change in enumerate([{"v": [1.0] * 3}, {"at": None}, {"symbols": None}, {"id": None}, {"symbols": "b cc"}]):
        made[i + 1] |= change
    with mock.patch.object(module, "batch_of", wraps=module.batch_of) as by_row:
        batch = module.recognize_batch(TABLES[kind](made))
    assert by_row.called == (kind == "pandas")
    expected = module.recognize_batch(made)
    assert_close([result.to_dict() for result in batch], [result.to_dict() for result in expected])
    assert batch.label_index.tolist() == expected.label_index.tolist()
    assert batch.log_likelihood == pytest.approx(expected.log_likelihood)


def test_a_table_of_the_wrong_types_gets_each_rows_message():
    batch = attrigram.loads(GRAMMAR).recognize_batch(pa.table({"symbols": ["b"] * 100, "v": [["1"]] * 100}))
    assert batch[99].message == "token 1: `v` must be a finite number, not '1'"
