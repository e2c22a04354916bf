"""Every form of a data file gives what the same records give as JSON Lines."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attrigram
from tests.terminal import jsonl, run, write

GRAMMAR = """grammar g
given gain
terminal b(v, at[2], tag: id), NA
rule S(total, tag: id) -> x:b xs:b* NA? { total = gain * (x.v + sum(xs.v)) + x.at[1]; tag = x.tag }
class "01" { total ~ normal(0, 3) }
class "1" { total ~ normal(10, 3) }
"""
RECORDS = [
    {"id": "07", "label": "01", "symbols": ["b", "b", "NA"], "v": [1.5, 2.125, None], "gain": 0.5}
    | {"at": [[1.0, 2.0], [3.0, 4.0], None], "tag": ["NA", "x", None]},
    {"id": "7", "label": "1", "symbols": ["b"], "v": [4.25], "gain": 2.0, "at": [[0.0, 0.5]], "tag": ["01"]},
]
TOKENS = """id,label,symbol,v,at1,at2,tag,gain
07,01,b,1.5,1,2,NA,0.5
07,01,b,2.125,3,4,x,0.5
07,01,NA,,,,,0.5
7,1,b,4.25,0,0.5,01,2
"""
PATTERNS = """id,label,symbols,v,at,tag,gain
07,01,b b NA,1.5 2.125 NA,"[[1, 2], [3, 4], null]",NA;x;,0.5
7,1,b,4.25,"[[0, 0.5]]",01,2
"""
HEADER, *ROWS = TOKENS.splitlines(keepends=True)


@pytest.fixture
def grammar(tmp_path):
    return write(tmp_path / "g.asg", GRAMMAR)


@pytest.fixture
def clean(grammar):
    ran = run("run", grammar, stdin=jsonl(*RECORDS))
    assert [(r["label"], r["attributes"]["tag"]) for r in ran.records] == [("01", "NA"), ("1", "01")]
    return ran


def token_table():
    return pd.DataFrame(RECORDS).explode(["symbols", "v", "at", "tag"]).rename(columns={"symbols": "symbol"})


TEXTS = {
    "tokens.csv": TOKENS,
    "patterns.csv": PATTERNS,
    "tokens.tsv": TOKENS.replace(",", "\t"),
    "decimal-commas.csv": TOKENS.replace(",", ";").replace(".", ","),
    "windows.CSV": "\ufeff" + TOKENS.replace("\n", "\r\n"),
    "header.csv": " ID , Label,SYMBOL,V,At 1,at_2,Tag,Gain,,\n" + "".join(ROWS),
    "title.csv": "Symbols\nmeasured, on Monday\n\n" + TOKENS,
    "empty-rows.csv": TOKENS.replace("\n", "\n,,,,,,,\n\n"),
    "spaces.csv": TOKENS.replace(",", " , "),
    "scattered.csv": HEADER + ROWS[0] + ROWS[3] + ROWS[1] + ROWS[2],
    "said-once.csv": HEADER + ROWS[0] + "07,,b,2.125,3,4,x\n07,,NA,NA\n" + HEADER + ROWS[3],
    "pandas-patterns.csv": pd.DataFrame(RECORDS).to_csv(),
    "pandas-tokens.csv": token_table().to_csv(),
    "list.json": json.dumps(RECORDS, indent=1),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text(grammar, clean, tmp_path, name):
    (data := tmp_path / name).write_bytes(TEXTS[name].encode())
    assert run("run", grammar, data) == clean
    assert json.loads(run("eval", grammar, data, "--json").out)["accuracy"] == 1


@pytest.mark.parametrize("table", [pd.DataFrame(RECORDS), token_table()], ids=["patterns", "tokens"])
def test_parquet(grammar, clean, tmp_path, table):
    table.rename(columns=str.upper).to_parquet(tmp_path / "one.parquet")
    table.to_parquet(tmp_path / "parts", partition_cols=["label"])
    write(tmp_path / "parts" / "_SUCCESS", "")
    for data in tmp_path / "one.parquet", tmp_path / "parts":
        assert run("run", grammar, data) == clean
        assert json.loads(run("eval", grammar, data, "--json").out)["accuracy"] == 1


def test_a_pattern_may_run_on_into_the_next_part(grammar, clean, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    table = pa.Table.from_pandas(token_table())
    pq.write_table(table[:1], folder / "part.9.parquet")
    pq.write_table(table[1:], folder / "part.10.parquet")
    assert run("run", grammar, folder) == clean


def test_fit_and_the_python_api(tmp_path):
    grammar = write(tmp_path / "g.asg", GRAMMAR.replace("(0, 3", "(?, 3"))
    expected, data = attrigram.fit(grammar, RECORDS).text, write(tmp_path / "d.csv", TOKENS)
    assert run("fit", grammar, data).out == expected
    for table in data, token_table(), pa.Table.from_pandas(token_table()), pd.DataFrame(RECORDS):
        assert attrigram.fit(grammar, table).text == expected
    assert attrigram.read(data, model=attrigram.loads(GRAMMAR)) == RECORDS


def test_without_a_grammar_the_cells_say_what_a_column_is(tmp_path):
    first, second = attrigram.read(write(tmp_path / "d.csv", TOKENS.replace(",v,", ",Arm Length,")))
    assert (first["arm_length"], first["gain"], first["at1"]) == ([1.5, 2.125, None], 0.5, [1, 3, None])
    assert (first["tag"], second["tag"], second["label"]) == (["NA", "x", None], ["01"], "1")


def test_without_a_grammar_a_remark_is_no_list(tmp_path):
    data = write(tmp_path / "d.csv", "symbols,v,note\nab,1 2,seen on Monday\nb,3,\n")
    assert attrigram.read(data)[0] == {"symbols": "ab", "v": [1, 2], "note": "seen on Monday"}


def test_one_string_on_each_line(tmp_path):
    grammar = write(tmp_path / "g.asg", 'grammar g\nrule S -> "[" S? "]"')
    results = run("run", grammar, write(tmp_path / "d.txt", "\ufeff[]\r\n\r\n[ [ ] ]\n[")).records
    assert [(r["id"], r["status"]) for r in results] == [("1", "accepted"), ("2", "accepted"), ("3", "no_parse")]
    assert run("run", grammar, write(tmp_path / "d.csv", "symbols\n[]\n[ [ ] ]\n[")).records == results


@pytest.mark.parametrize(
    ("front", "record", "texts"),
    [
        (
            "signal()",
            {"signal": [1.5, 2, 4]},
            [
                "id,time,signal\n1,0,1.5\n1,1,2\n1,2,4",
                "time;value\n0;1,5\n1;2\n2;4",
                "signal\n1.5 2 4",
                "id,signal1,signal2,signal3,signal4\n1,1.5,2,4,",
            ],
        ),
        (
            "strokes(samples=4)",
            {"strokes": [[[0, 0], [1, 2]], [[3, 1], [4, 4]]]},
            [
                "id,stroke,x,y\n1,a,0,0\n1,a,1,2\n1,b,3,1\n1,b,4,4",
                'strokes\n"[[(0, 0), (1, 2)], [(3, 1), (4, 4)]]"',
                "x,y,stroke\n0 1 3 4,0 2 1 4,1 1 2 2",
            ],
        ),
    ],
)
def test_the_inputs_of_front_ends(tmp_path, front, record, texts):
    text = f"grammar g\ninput {front}\nterminal t(pos[2]) = any\nrule S -> t+\n"
    grammar = write(tmp_path / "g.asg", text + "class c { t.pos ~ normal(mean=[0, 0], sd=[1, 2]) }")
    for command in "run", "tokens":
        expected = run(command, grammar, stdin=jsonl(record))
        assert expected.status == 0
        for text in texts:
            assert run(command, grammar, write(tmp_path / "d.csv", text)) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("07,1,b,2,3,4,x,0.5", "`label`: one pattern has both '01' and '1'"),
        ("07,01,b,2,3,4,x,0.7", "`gain`: one pattern has both 0.5 and 0.7"),
        ("07,01,b,2,5,3,4,x,0.5", "line 3 has 9 cells, but the header has 8"),
        ('07,01,b,"2,125",3,4,x,0.5', "`v`: 2,125 may be a fraction or thousands"),
        ("07,01,b,2 mm,3,4,x,0.5", "token 2: `v` must be a finite number, not '2 mm'"),
        ("07,01,b,,3,4,x,0.5", "token 2: `v` is missing"),
    ],
)
def test_a_bad_row_costs_only_its_pattern(grammar, clean, tmp_path, row, message):
    data = write(tmp_path / "d.csv", f"{HEADER}{ROWS[0]}{row}\n{ROWS[3]}")
    bad, good = run("run", grammar, data).records
    assert (bad["id"], bad["status"], good) == ("07", "invalid", clean.records[1])
    assert bad["message"].startswith(f"{data}:2: {message}")
    assert message in run("eval", grammar, data).err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", "".join(ROWS).encode(), "the header must name a column `symbol`"),
        ("d.csv", TOKENS.replace("id,", "case,").encode(), "rename 'case'"),
        ("d.csv", TOKENS.replace("tag", "V").replace(",v,", ",v,v,").encode(), "columns 4 and 5 are both `v`"),
        ("d.csv", TOKENS.replace("at2", "at3").encode(), "there is no `at2`"),
        ("d.csv", TOKENS.replace(",x,", ',"x,').encode(), "d.csv:3: a quote is not closed"),
        ("d.csv", TOKENS.encode("utf-16"), "save the file as UTF-8"),
        ("d.json", b'[\n{"symbols": "b"}\n{}]', "d.json:3:1: this is not JSON"),
        ("d.parquet", b"PAR1", "cannot be read as Parquet"),
        ("d.xls", b"", "save the sheet as .xlsx or CSV"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(grammar, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    ran = run("run", grammar, tmp_path / name)
    assert (ran.status, ran.out) == (1, "") and message in ran.err and name in ran.err
