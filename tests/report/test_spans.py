"""Parts in `eval`, `explain` and `diff`. All data are synthetic."""

import json

import pytest

import attrigram
from tests.terminal import jsonl, run, write

ADDRESS = """grammar address
input text(split="words")
terminal digits = /[0-9]+/
terminal word = /[^0-9]+/
parts Number, Street, Town
rule S -> Number Street Town
rule Number -> digits
rule Street -> word [0.6] | word word [0.4]
rule Town -> word [0.5] | word word [0.5]
"""


def marked(text, *spans, **more):
    return {"text": text, "spans": [dict(zip(("start", "end", "label"), span)) for span in spans], **more}


RIGHT = marked("1 Elm Ely", (0, 1, "Number"), (2, 6, "Street"), (6, 9, "Town"))  # with a space after `Elm`
OFF = marked("2 Elm Rd Ely", (0, 1, "Number"), (2, 8, "Street"), (9, 12, "Town"), id="off")


@pytest.fixture
def address(tmp_path):
    return write(tmp_path / "address.asg", ADDRESS)


def figures(*arguments, records):
    return json.loads(run("eval", "--json", *arguments, stdin=jsonl(*records)).out)


def test_the_figures(address):
    tagged = {"text": "3 Oak Ayr", "tags": ["B-Number", "B-Street", "B-Town"]}
    records = [RIGHT, OFF, tagged, marked("Ely", (0, 3, "Town"))] * 9  # enough for a batch
    found = figures(address, records=records)
    assert list(found) == ["spans"]
    spans = found["spans"]
    assert (spans["precision"], spans["recall"], spans["f1"]) == pytest.approx((7 / 9, 7 / 10, 14 / 19))
    assert (spans["wholly_right"], spans["causes"]) == (0.5, {"no_parse": 9})
    assert spans["labels"]["Street"]["end_error"] == pytest.approx({"mean": -1, "sd": 2**0.5, "mean_absolute": 1})
    assert figures(address, "--tolerance", 2, records=[OFF])["spans"]["right"] == 1
    assert figures(address, "--tolerance", 3, records=[OFF])["spans"]["wholly_right"] == 1


def test_labels_partial_and_bare_records(address):
    partial = marked("1 Elm Ely", (0, 1, "Number"), partial=True)
    ran = run("eval", address, stdin=jsonl(partial, {"text": "1 Elm Ely", "label": "address"}))
    assert "accuracy           100.0% (1 of 1)" in ran.out
    assert "span F1       100.0%" in ran.out
    assert "left out 1 of 2 records: no `spans` or `tags`" in ran.err


def test_a_bad_span_costs_only_its_record(address):
    beyond = marked("1 Elm Ely", (0, 1, "Number"), (2, 5, "Street"), (6, 90, "Town"), id="far")
    unknown = {"id": "odd", "text": "1 Elm Ely", "tags": "Number Street City"}
    ran = run("eval", address, "--json", stdin=jsonl(RIGHT, beyond, unknown))
    assert "record far: the span `Town` from 6 to 90 is out of range" in ran.err
    assert "record odd: token 3" in ran.err
    assert (ran.status, ran.records[0]["spans"]["recall"]) == (0, pytest.approx(7 / 9))
    ran = run("eval", address, "--json", stdin=jsonl(RIGHT, {"text": "1 Elm Ely", "spans": [3]}) + "{\n")
    assert (ran.status, ran.records[0]["spans"]["wholly_right"]) == (1, pytest.approx(1 / 3))


def test_a_broken_record_leaves_a_batch_its_characters(address):
    batch = attrigram.load(address).recognize_batch([{"text": "1  Elm Ely"}] * 40 + [{"text": 3}])
    assert batch.spans.start[:3].tolist() == [span.start for span in batch[0].spans] == [0, 3, 7]


def test_folds(tmp_path, address):
    records = [marked(f"{n} Elm Ely", (0, 1, "Number"), (2, 5, "Street"), (6, 9, "Town")) for n in range(4)]
    free = write(tmp_path / "free.asg", ADDRESS.replace("[0.6]", "[?]").replace("[0.4]", "[?]"))
    assert figures(free, "--folds", 2, records=records)["spans"]["folds"] == [1, 1]
    assert "written already" in run("eval", address, "--folds", 2, stdin=jsonl(*records)).err


def test_explain(address):
    lines = run("explain", address, stdin=jsonl(OFF)).out.splitlines()
    assert lines[:5] == [
        "off: 1 of 3 parts right, 2 off",
        "",
        "         2        Elm      Rd Ely",
        "  true   [Number] [Street---] [Town]",
        "  found  [Number] [Street] [Town---]",
    ]
    (found,) = run("explain", address, "--json", stdin=jsonl(OFF)).records
    assert [(span["verdict"], round(span["probability"], 9)) for span in found["spans"]][:2] == [
        ("right", 1),
        ("off", 0.6),
    ]
    assert [span["text"] for span in found["true_spans"]] == ["2", "Elm Rd", "Ely"]


def test_deep_nesting_is_shown_as_brackets(tmp_path):
    grammar = write(tmp_path / "g.asg", 'grammar g\nparts P\nrule P -> "G" P "C" | "G" "A" "A" "C"')
    record = {"symbols": "GGGGGAACCCCC", "spans": [[i, 12 - i, "P"] for i in range(4)]}
    lines = run("explain", grammar, stdin=jsonl(record)).out.splitlines()
    assert lines[2:6] == [
        "         GGGGGAACCCCC",
        "  true   ((((....))))",
        "  found  (((((..)))))",
        "  wrong      ^  ^",
    ]
    run("explain", grammar, "-o", tmp_path / "g.html", stdin=jsonl(record))
    assert "<title>P [4:8] 1.00 extra</title></polyline>" in (tmp_path / "g.html").read_text()


def test_a_signal_of_two_channels(tmp_path):
    text = """grammar g
input signal(channels=2, step=2)
terminal lo(value1) = any, hi(value1) = any
parts H
rule S -> lo+ H lo+
rule H -> hi+
shared { lo.value1 ~ normal(0, 1); hi.value1 ~ normal(9, 1) }
"""
    record = {"signal": [[9 * (4 <= i < 10), i] for i in range(16)], "spans": [[4, 11, "H"]]}
    arguments = write(tmp_path / "g.asg", text), write(tmp_path / "g.jsonl", jsonl(record))
    assert "  channel 1  ▁▁▁▁██████▁▁▁▁▁▁\n" in run("explain", *arguments).out
    run("eval", *arguments, "--report", tmp_path / "g.html")
    page = (tmp_path / "g.html").read_text()
    assert ">channel 2<" in page and "<title>H [4:11] off</title>" in page


def test_text_stays_text(tmp_path):
    grammar = write(tmp_path / "g.asg", ADDRESS.replace('"words"', '"spaces"'))
    record = marked("1 <script> \x1b[J", (0, 1, "<b>"), id="<i>")
    ran = run("eval", grammar, "--report", tmp_path / "g.html", stdin=jsonl(record))
    page = (tmp_path / "g.html").read_text()
    assert "&lt;script&gt;" in page
    assert not any(markup in page for markup in ("<script", "<i>", "<b>\n", "<b> ", "\x1b"))
    assert "\x1b" not in ran.out + run("explain", grammar, stdin=jsonl(record)).out


def test_diff(tmp_path, address):
    text = ADDRESS.replace("word [0.6] | word word [0.4]", "word [0.4] | word word [0.6]").replace("Number, ", "")
    new = write(tmp_path / "new.asg", text)
    report = run("diff", address, new, "-", stdin=jsonl(RIGHT, OFF)).out
    assert [line for line in report.splitlines() if "parts" in line] == ["  - parts Number"]
    assert "4 spans changed, in 2 of 2 records.\n  F1 went from 66.7% to 80.0%." in report
    assert "  Street  0     0    1      off\n" in report
    modules = [tmp_path / "old.py", tmp_path / "new.py"]
    for grammar, module in zip((address, new), modules):
        run("compile", grammar, "-o", module)
    assert "  - parts Number\n" in run("diff", *modules).out
