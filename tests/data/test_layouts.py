"""A layout is read as it was meant or, if it could be read two ways, refused with the cause."""

import io
import json
import subprocess
import sys
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attrigram
from attrigram.data.fields import fields_of
from attrigram.data.json_lines import json_lines
from attrigram.data.samples import sample_records
from attrigram.diagnostics import Source
from attrigram.files import UserError
from tests.terminal import run, write

KNOCK = "grammar g\nterminal tap(force), total\nrule S(peak) -> xs:tap+ total? { peak = max(xs.force) }\n"
VECTOR = "grammar g\nterminal f(c[3]) = any\nrule S -> f+\n"
SIGNAL = (
    "grammar g\ninput signal()\nterminal x(value) = any\nrule S(n, a) -> xs:x+ { n = count(xs); a = first(xs.value) }"
)
HEADER = "id,symbol,force\n"
LINES = ['{"id": "a", "symbols": "tap", "force": [1]}', '{"id": "b", "symbols": "tap", "force": [7]}']


@pytest.fixture
def read(tmp_path):
    def records(content, name="d.csv", grammar=KNOCK):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return attrigram.read(tmp_path / name, model=grammar and attrigram.loads(grammar))

    return records


def forces(records):
    return [(record["id"], record["force"]) for record in records]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", 'id,symbol,force,"note\r\n(free text)"\r\na,tap,1,x\r\nb,tap,7,y\r\n'),
        ("d.csv", 'A title\n"the\nnote",id,symbol,force\nx,a,tap,1\ny,b,tap,7\n'),
        ("d.csv", 'id,symbol,force,note\na,tap,1,"one, two\nthree"\nb,tap,7,""""\n'),
        ("d.csv", f"{HEADER}a,tap,1\n\ufeffID,Symbol,Force\nb,tap,7\n"),
        ("d.csv", f"{HEADER},,N\na,tap,1\nb,tap,7\n"),
        ("d.csv", f"{HEADER}a,tap,1\nb,tap,7\nTotal,,8\n"),
        ("d.csv", f"```csv\n{HEADER}a,tap,1\nb,tap,7\n```\n"),
        ("d.txt", "id\tsymbol\tforce\na\ttap\t1\nb\ttap\t7\n"),
        ("d.jsonl", "\r".join(LINES)),
        ("d.txt", "\n" + "\r".join(LINES)),
        ("d.json", "\r".join(json.dumps(json.loads(line), indent=1).replace("\n", "\r") for line in LINES)),
        ("d.jsonl", "\n".join(line.replace(', "force', ',\n "force') for line in LINES)),
    ],
)
def test_the_same_records(read, name, content):
    assert forces(read(content, name)) == [("a", [1]), ("b", [7])]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", f"{HEADER}1,tap,1\n2,tap,7\n{HEADER}1,tap,9\n", "d.csv:4: the header is repeated, and the id '1'"),
        ("d.csv", f"{HEADER}1,tap,1\n{HEADER}1,tap,9\n", "d.csv:3: the header is repeated"),
        ("d.csv", "symbol,force\ntap,1\nsymbol,force\ntap,9\n", "d.csv:3: the header is repeated"),
        ("d.csv", f"{HEADER}1,tap,1\nforce,symbol,id\n7,tap,2\n", "d.csv:3: a second header has other columns"),
        ("d.csv", "id,symbol,force,Force\n1,tap,1,9\n", "columns 3 and 4 are both `force`"),
        ("d.tsv", 'id\tsymbol\tforce\tnote\na\ttap\t1\t"\nb\ttap\t7\t"\n', "d.tsv:2: quotes here may be text"),
        ("d.tsv", 'id\tp\tq\tsymbol\tforce\na\t"\t"\ttap\t7\n', "d.tsv:2: quotes here may be text"),
        ("d.csv", f'{HEADER}a,",1\na,tap,2\na,",3\n', "d.csv:2: quotes here may be text"),
        ("d.csv", 'symbols\n"\ntap\n"\n', "d.csv:2: quotes here may be text"),
        ("d.jsonl", "\r\n".join(LINES).encode("utf-16"), "not UTF-8"),
        ("d.jsonl", "\n".join(LINES).encode("utf-16-be"), "not UTF-8"),
        ("d.json", f"[{LINES[0]}]".encode("utf-16"), "not UTF-8"),
        ("d.dat", f"{HEADER}a,tap,1\n", "d.dat:1: this is not JSON Lines.*must end in .csv"),
        ("d.jsonl", "\n".join(LINES).replace('"', "'"), "double quotes"),
        ("d.jsonl", "[1, 2]\n[3, 4]\n", "each line must be one object"),
    ],
)
def test_one_message_names_the_cause(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(content, name)


def test_a_pattern_may_run_past_a_page_break(read):
    assert forces(read(f"{HEADER}a,tap,1\nb,tap,2\n{HEADER}b,tap,3\n")) == [("a", [1]), ("b", [2, 3])]


def test_a_pattern_may_be_called_total(read):
    assert forces(read(f"{HEADER}a,tap,1\ntotal,tap,1\n")) == [("a", [1]), ("total", [1])]
    assert read("symbol,force\ntap,1\ntotal,\n")[0]["symbols"] == ["tap", "total"]


def test_a_faulty_first_line_costs_only_itself(read):
    faulty, *others = read("\n".join(["// exported on Monday", *LINES]), "d.jsonl")
    assert isinstance(faulty, ValueError) and len(others) == 2


def test_blocks_of_text_end_lines_as_single_lines_do():
    data = f"{LINES[0]}\n{LINES[1]}\r{LINES[0]}\r\n{LINES[1]}\r".encode()
    text = b"".join(json_lines(io.BytesIO(data), "d").texts(50))
    assert [line.strip() for line in io.BytesIO(text)] == [line.encode() for line in LINES * 2]


@pytest.mark.parametrize("titles", ["c0,c1,c2", "c_00,c_01,c_02", "C[0],C[1],C[2]", "c01,c02,c03"])
def test_columns_are_numbered_from_0_or_1(read, titles):
    assert read(f"id,{titles}\na,10,20,30\n", grammar=VECTOR)[0]["c"] == [[10, 20, 30]]
    assert read(f"id,{titles.lower().replace('c', 'signal')}\na,10,20,30\n", grammar=SIGNAL)[0]["signal"] == [
        10,
        20,
        30,
    ]


@pytest.mark.parametrize(("titles", "message"), [("c0,c1,c2,c3", "either `c0` or `c1`"), ("c1,c2,c3,C_1", "both `c1`")])
def test_numbered_columns_that_do_not_fit(read, titles, message):
    with pytest.raises(UserError, match=message):
        read(f"id,{titles}\na,1,2,3,4\n", grammar=VECTOR)


@pytest.mark.parametrize(
    ("delimiter", "other", "is_fraction"),
    [(";", "950", False), (";", "9,5", False), (";", "9.5", True), ("\t", "1.234,5", False), (",", "950", True)],
)
def test_a_point_before_three_digits(read, delimiter, other, is_fraction):
    first, _ = read(f"{HEADER}a,tap,1.234\nb,tap,".replace(",", delimiter) + other)
    assert first["force"] == [1.234] if is_fraction else "a fraction or thousands" in str(first)


def test_without_a_grammar_every_row_counts(read):
    early = "".join(f"{i},x,1,\n{i},y,1,\n" for i in range(1100))
    records = read(f"id,symbol,amount,tag\n{early}z,x,1,red\nz,y,2,blue\n", grammar=None)
    assert (records[0]["amount"], records[-1]["amount"], records[-1]["tag"]) == ([1, 1], [1, 2], ["red", "blue"])


def test_without_a_grammar_one_class_may_have_text_where_others_have_numbers(read):
    rows = [f"{i},a,x,{i % 3}" for i in range(100)] + [f"{i},b,x,red" for i in range(100, 120)]
    records = read("\n".join(["id,label,symbol,code", *rows]), grammar=None)
    assert (type(records[1]["code"][0]), records[-1]["code"]) == (int, ["red"])


def test_without_a_grammar_an_id_under_another_name_merges_nothing(read):
    with pytest.raises(UserError, match="rename 'case'"):
        read("case,symbol\n1,a\n1,b\n2,a\n2,a\n", grammar=None)


def test_a_pandas_index_gives_the_ids(tmp_path):
    module, ids = attrigram.loads(KNOCK), pd.RangeIndex(10, 30, 10, name="id")
    patterns = pd.DataFrame({"symbols": ["tap tap", "tap"], "force": [[1.0, 2.0], [7.0]]}, index=ids)
    tokens = pd.DataFrame({"ID": [10, 10, 20], "step": [0, 1, 0], "symbol": "tap", "force": [1.0, 2, 7]})
    for frame in patterns, tokens.set_index(["ID", "step"]):
        frame.to_parquet(tmp_path / "d.parquet")
        for data in frame, pa.Table.from_pandas(frame), tmp_path / "d.parquet":
            found = forces(attrigram.read(data, model=module))
            assert [(str(id_), force) for id_, force in found] == [("10", [1, 2]), ("20", [7])]
    with pytest.raises(UserError, match="rename 'unnamed index'"):
        attrigram.read(tokens[["symbol", "force"]].set_axis([0, 0, 1]), model=module)
    with pytest.raises(UserError, match="both `force`"):
        attrigram.read(pd.concat([tokens, tokens["force"]], axis=1), model=module)


UUIDS = [uuid.UUID(int=2**127 + k) for k in (1, 2)]
WIDE = [10**30 + 1, 10**30 + 2]


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ({"id": pa.array([each.bytes for each in UUIDS], pa.binary(16))}, UUIDS),
        ({"id": pa.array([each.bytes for each in UUIDS], getattr(pa, "uuid", pa.binary)())}, UUIDS),
        ({"id": pa.array([b"\xfe", b"\xff"])}, ["fe", "ff"]),
        ({"id": pa.array(map(Decimal, WIDE), pa.decimal128(38, 0))}, WIDE),
        ({"other": pa.array([[Decimal(10**19)]] * 2, pa.list_(pa.decimal128(38, 0)))}, "ab"),
        ({"force": pa.array(map(Decimal, (1, 7)), pa.decimal128(38, 0))}, "ab"),
    ],
)
def test_parquet_types(tmp_path, columns, ids):
    table = pa.table({"id": ["a", "b"], "symbol": ["tap"] * 2, "force": [1.0, 7.0]} | columns)
    pq.write_table(table, tmp_path / "d.parquet")
    results = run("run", write(tmp_path / "g.asg", KNOCK), tmp_path / "d.parquet").records
    assert [(each["id"], each["attributes"]["peak"]) for each in results] == list(zip(map(str, ids), (1, 7)))


@pytest.mark.parametrize("grammar", [None, SIGNAL], ids=["inferred", "given"])
def test_a_series_may_be_wrapped_and_padded(grammar):
    flat = np.array([[1, 2, 3], [4, 5, np.nan]])
    for X in flat, flat[:, None], flat[:, :, None], pd.DataFrame(flat):
        records = sample_records(X, fields_of(grammar and [Source("g.asg", grammar)]), None)
        assert [list(record["signal"]) for record in records] == [[1, 2, 3], [4, 5]]


def test_channels_first_is_refused_but_a_short_later_sample_is_not():
    for X in np.zeros((4, 3, 50)), [np.zeros((3, 5)), np.zeros((3, 6))]:
        with pytest.raises(ValueError, match="channel in each row"):
            sample_records(X, fields_of(None), None)
    fields = fields_of(None)
    sample_records(np.zeros((4, 50, 20)), fields, None)
    assert sample_records(np.zeros((1, 1, 20)), fields, None)[0]["x"].shape == (1, 20)


@pytest.mark.parametrize("method", ["search", "states", "chunks"])
@pytest.mark.parametrize("mark", [",", ", ", ";", "|", "->"])
def test_joined_words_are_not_learned_as_letters(method, mark):
    records = [{"symbols": mark.join(["open", verb, "close"])} for verb in ("read", "write") * 5]
    with pytest.raises(UserError, match=f"separated by `{mark.strip()}`"):
        attrigram.infer(records, method=method)


def test_one_stray_space_does_not_make_each_string_a_symbol():
    records = [{"symbols": f"{i:06b}"} for i in range(30)]
    with pytest.raises(UserError, match="remove those spaces"):
        attrigram.infer([*records, {"symbols": "010 101"}], method="states")


@pytest.mark.parametrize(
    ("symbols", "alphabet"), [("(a,b)", "(a,b)"), (["ab", ",", "c"], ["ab", ",", "c"]), ("a|n b|v", ["a|n", "b|v"])]
)
def test_a_mark_may_be_a_symbol(symbols, alphabet):
    inferred = attrigram.infer([{"symbols": symbols}] * 5, method="states")
    assert set(attrigram.loads(inferred.text).SYMBOLS) == set(alphabet)


def test_forty_groups_may_be_nested():
    assert attrigram.loads(f'grammar g\nrule S -> {"(" * 40}"a"{")" * 40}').recognize("a").status == "accepted"
    with pytest.raises(attrigram.GrammarError, match="more than 40 deep"):
        attrigram.loads(f'grammar g\nrule S -> {"(" * 41}"a"{")" * 41}')


@pytest.mark.parametrize("command", ["check", "import"])
def test_a_file_that_is_no_grammar_gets_one_message(tmp_path, command):
    ran = run(command, write(tmp_path / "model.hmm", "".join(f"{k} 2.5 3.1\n" for k in range(750))))
    assert ran.status == 1 and ran.err.count("error[") == 1 and " is not an " in ran.err


@pytest.mark.parametrize("signal", [[4, 5, None], np.array([4, 5, np.nan]), [[4, 5]], [[4], [5], [None]]])
def test_a_module_takes_a_wrapped_or_padded_signal(signal):
    [result] = attrigram.loads(SIGNAL).recognize_batch([{"signal": signal}])
    assert result.to_dict()["attributes"] == {"n": 2, "a": 4}


def test_strokes_may_have_their_axes_in_rows():
    module = attrigram.loads(
        "grammar g\ninput strokes()\ngiven aspect\nterminal p = any\nrule S(a) -> p+ { a = aspect }"
    )
    strokes = [np.array([[0, 0, 0], [10, 40, 1], [20, 0, 2]]), np.array([[5, 5, 3], [80, 9, 4]])]
    for given in strokes, [each.T for each in strokes], [each.T[:2].tolist() for each in strokes]:
        assert module.recognize(strokes=given).to_dict()["attributes"] == {"a": 2}
    with pytest.raises(ValueError, match="layout of `strokes` is unclear"):
        module.recognize(strokes=[[[0, 10, 20], [0, 40, 0]]])


def test_a_module_takes_ids_from_a_pandas_index():
    frame = pd.DataFrame({"symbols": "tap", "force": [[1.0], [7.0]]}, index=pd.RangeIndex(10, 30, 10, name="id"))
    assert [result.id for result in attrigram.loads(KNOCK).recognize_batch(frame)] == ["10", "20"]


def test_a_module_as_a_script_reads_lines_as_the_command_does(tmp_path):
    attrigram.compile(write(tmp_path / "g.asg", KNOCK), output=tmp_path / "g.py")
    command = [sys.executable, tmp_path / "g.py"]
    ran = subprocess.run(command, input="\r".join(LINES).encode(), capture_output=True)
    assert [json.loads(line)["attributes"]["peak"] for line in ran.stdout.splitlines()] == [1, 7]
    ran = subprocess.run(command, input="\n".join(LINES).encode("utf-16"), capture_output=True)
    assert not ran.stdout and b"not UTF-8" in ran.stderr
