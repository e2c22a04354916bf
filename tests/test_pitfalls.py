"""Faults that the users of other parser generators and model compilers keep reporting."""

import copy
import csv
import importlib.util
import io
import json
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import attrigram
from attrigram.modules.loading import model_in
from attrigram.sampling.sampler import Sampler
from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, ROOT, jsonl, run, write

DEEP = 5000
NESTED = 'grammar g\nrule S(depth) -> x:S ")" { depth = x.depth + 1 } -> "a" { depth = 0 }'
EVERY_OUTPUT = """
import sys
from attrigram.cli.app import main

folder, *names = sys.argv[1:]
for name in names:
    for command in [["compile"], ["check"], ["sample", "--seed", "1", "-n", "3"]][: 2 + ("traffic" in name)]:
        sys.argv = ["attrigram", *command, folder + name]
        try:
            main()
        except SystemExit as stop:
            print(stop.code, flush=True)
"""


def import_file(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_output_depends_on_neither_the_hash_seed_nor_the_folder():
    names = [f"grammars/{name}.asg" for name in ("chromosome", "traffic_fines", "pump_hmm", "rna")]
    names += [f"tests/diagnostics/bad/{name}.asg" for name in ("several-errors", "unequal-counts-across-grammars")]
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", EVERY_OUTPUT, folder, *names],
            cwd=cwd,
            env=os.environ | {"PYTHONHASHSEED": seed},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        for seed, cwd, folder in [("1", ROOT, ""), ("2", ROOT / "tests", f"{ROOT}/")]
    ]
    first, second = (process.communicate() for process in processes)
    assert first == second
    assert b"def recognize" in first[0] and b"5 errors" in first[0] and b"Traceback" not in first[1]


def test_a_failed_or_killed_compile_leaves_the_old_module(tmp_path):
    module = write(tmp_path / "g.py", "old")
    assert run("compile", write(tmp_path / "g.asg", "grammar g\nrule S -> T"), "-o", module).status == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["g.asg", "g.py"]
    dies_while_writing = "import os, attrigram.cli.app as app; os.fsync = lambda _: os._exit(9); app.main()"
    ran = subprocess.run([sys.executable, "-c", dies_while_writing, "compile", CHROMOSOME, "-o", module])
    assert (ran.returncode, module.read_text()) == (9, "old")


def test_modules_of_two_versions_work_together(tmp_path, monkeypatch):
    for version, symbol in ("0.0.1", "a"), ("9.0.0", "b"):
        monkeypatch.setattr("attrigram.emit.module.__version__", version)
        grammar = write(tmp_path / "g.asg", f'grammar g\nrule S -> "{symbol}"+')
        attrigram.compile(grammar, output=tmp_path / f"{symbol}.py")
    with warnings.catch_warnings(action="error"):
        old, new = import_file(tmp_path / "a.py"), import_file(tmp_path / "b.py")
        assert [module.recognize("aa").status for module in (old, new, old)] == ["accepted", "no_parse", "accepted"]
    assert "0.0.1" in old.__doc__ and "9.0.0" in new.__doc__


AWKWARD_NAMES = """grammar recognize
let np = 2
let len = 3
```python
def float(x):
    return x + 1
def _read(x):
    return 10 * x
```
terminal if_(math, values, self)
given symbols_, sys
rule Result(v, weight, μ) -> "if" recognize:if_ xs:_Grammar* {
  let total = recognize.math * np
  v = total + len + count(xs)
  weight = float(recognize.values) + _read(recognize.self)
  μ = sys + symbols_
}
rule _Grammar -> "else"
class CLASSES { v ~ normal(0, 1); if_.math ~ normal(0, 1) }
"""


@pytest.mark.parametrize("engine", attrigram.engines(AWKWARD_NAMES))
def test_any_name_works(engine):
    module = attrigram.loads(AWKWARD_NAMES, engine=engine)
    record = {"symbols": "if if_ else", "sys": 1, "symbols_": 2}
    record |= {"math": [None, 1, None], "values": [None, 2, None], "self": [None, 3, None]}
    for result in module.recognize(**record), module.recognize_batch([record] * 200)[199]:
        assert (result.label, result.attributes) == ("CLASSES", {"v": 6, "weight": 33, "μ": 3})


def test_the_micro_sign_beside_mu_is_a_located_error():
    with pytest.raises(attrigram.GrammarError, match=r"(?s)unnormalized-name.*<text>:2:15"):
        attrigram.loads("grammar g\nterminal b(\u03bc, \u00b5)\nrule S -> b")


@pytest.mark.parametrize("text", ["a\"\"\"b'''", "one\ntwo\r", "{{ 1 + 1 }}{% raw %}", "x, y\\", "\x00\u2028 # é"])
def test_text_stays_text(tmp_path, text):
    quoted = json.dumps(text)
    source = f"grammar g # \"\"\" {{{{ x }}}} \\\nrule S as {quoted} -> {quoted}+ # '''\nclass {quoted} {{ }}\n"
    for engine in attrigram.engines(source):
        module = attrigram.loads(source, engine=engine)
        result = module.recognize([text])
        assert module.CLASSES == module.SYMBOLS == (result.label,) == (result.tree.name,) == (text,)
    grammar, data = write(tmp_path / "g.asg", source), jsonl({"symbols": [text]})
    (row,) = csv.DictReader(io.StringIO(run("run", grammar, "--format", "csv", stdin=data).out, newline=""))
    assert row["label"] == text
    assert len(run("run", grammar, "--format", "table", stdin=data).out.splitlines()) == 2


def test_results_and_errors_come_back_from_a_spawned_process(tmp_path, monkeypatch):
    attrigram.compile(write(tmp_path / "g.asg", NESTED), output=tmp_path / "spawned_nested.py")
    monkeypatch.syspath_prepend(tmp_path)
    module, deep = importlib.import_module("spawned_nested"), "a" + ")" * DEEP
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        accepted, refused = pool.map(module.recognize, [deep, "(("])
        batch = pool.submit(module.recognize_batch, [{"symbols": "a)"}, {}] * 100).result()
        malformed = pool.submit(module.recognize, 5).exception()
        broken = pool.submit(attrigram.loads, "grammar g\nrule S -> T").exception()
    assert (accepted, accepted.tree, refused) == (here := module.recognize(deep), here.tree, module.recognize("(("))
    assert [batch[0].attributes, batch[1].status] == [{"depth": 1}, "invalid"]
    assert isinstance(malformed, ValueError)
    with pytest.raises(attrigram.GrammarError) as caught:
        attrigram.loads("grammar g\nrule S -> T")
    assert broken == caught.value


@pytest.mark.parametrize("name", ["chromosome", "pump_hmm", "rna", "traffic_fines"])
def test_eight_threads_agree_with_one(tmp_path, name):
    attrigram.compile(ROOT / "grammars" / f"{name}.asg", output=tmp_path / "module.py")
    fresh, other = (import_file(tmp_path / "module.py") for _ in range(2))
    records = list(Sampler(model_in(other), seed=1, max_tokens=20).records(32))

    def answer(module, record):
        result = module.recognize(**record)
        return result.to_dict(), result.tree.to_dict(), module.recognize_batch([record]).label_index.tolist()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(answer, [fresh] * len(records), records))
    finally:
        sys.setswitchinterval(interval)
    assert together == [answer(other, record) for record in records]


def test_zero_is_a_success():
    module = attrigram.loads("grammar g\nterminal b(v)\nrule S(v) -> b")
    record = {"id": 0, "symbols": "b", "v": [0]}
    for result in module.recognize(**record), module.recognize_batch([record] * 200)[0]:
        assert (result.status, result.log_likelihood, result.attributes) == ("accepted", {"g": 0}, {"v": 0})
    assert result.id == "0"


def test_a_narrow_density_has_a_positive_log(tmp_path):
    grammar = write(tmp_path / "g.asg", "grammar g\nterminal b(v)\nrule S -> b\nshared { b.v ~ normal(0, 0.01) }")
    data = jsonl({"symbols": "b", "v": [0]})
    assert run("run", grammar, stdin=data).records[0]["log_likelihood"]["g"] == pytest.approx(3.686, abs=5e-4)
    assert re.search(r"(?s)ln of.*density b.v +3.686", run("explain", grammar, "-", stdin=data).out)


@pytest.mark.parametrize(
    ("symbols", "cause"),
    [
        ("aa", "`repeat S.a_T_1.xs`"),
        ("ab", "the guard `where x.v > k` of `T[1]`"),
        ("ac", "found 'c', expected 'a' or 'b'"),
    ],
)
def test_a_refusal_inside_a_repeat_or_a_family_is_in_the_authors_words(symbols, cause):
    text = """grammar g
        let k = 0
        terminal b(v)
        rule S -> xs:"a"+ T[1]?
        rule T[2] -> x:b where x.v > k
        shared { repeat S.1.xs: 0 }"""
    assert cause in attrigram.loads(text).recognize(symbols, v=[None, -1]).message


def test_a_byte_order_mark_and_crlf_make_no_difference(tmp_path):
    grammar, data = tmp_path / "chromosome.asg", tmp_path / "data.jsonl"
    python = b"```python\ndef f():\n    return '''a\nb'''\n```\nreject when f() == 'c'\n"
    outputs = []
    for mark, newline in (b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n"):
        grammar.write_bytes(mark + (CHROMOSOME.read_bytes() + python).replace(b"\n", newline))
        data.write_bytes(mark + CHROMOSOME_DATA.read_bytes().replace(b"\n", newline))
        outputs.append([run("compile", grammar), run("run", grammar, data), run("eval", grammar, data)])
    assert outputs[0] == outputs[1] and not any(ran.status for ran in outputs[0])


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("run GRAMMAR FILE", "d.json", '[\n{"symbols": "a"},\n{"symbols": "aa"}\n]\n'),
        ("run GRAMMAR FILE", "d.csv", 'id,symbol\n"x y",a\n"x y",a\n'),
        ("run GRAMMAR FILE", "d.tsv", "symbols\tlabel\naa\tg\n"),
        ("infer FILE --method chunks", "d.txt", "abab\nab\n"),
        ("import FILE", "g.cfg", "# note\nS -> 'a' \\\n  | 'b'\n"),
        ("fit FILE DATA", "f.asg", 'grammar f # note\nrule S -> "a"+\nclass * {\n  repeat S.1.1: ?\n}\n'),
    ],
)
def test_a_byte_order_mark_and_crlf_in_other_files(tmp_path, command, name, text):
    files = {"GRAMMAR": write(tmp_path / "g.asg", 'grammar g\nrule S -> "a"+'), "FILE": tmp_path / name}
    files["DATA"] = write(tmp_path / "data.jsonl", jsonl({"symbols": "aa", "label": "x"}))
    outputs = []
    for content in text, "\ufeff" + text.replace("\n", "\r\n"):
        files["FILE"].write_bytes(content.encode())
        outputs.append(run(*(files.get(word, word) for word in command.split()))[:2])
    assert outputs[0] == outputs[1] and outputs[0][0] == 0 and outputs[0][1]


@pytest.mark.parametrize("engine", [name for name in attrigram.engines(NESTED) if name != "chart"])
def test_a_deep_tree(engine):
    """The chart is cubic, and is never chosen for this grammar."""
    limit, module = sys.getrecursionlimit(), attrigram.loads(NESTED, engine=engine)
    result = module.recognize("a" + ")" * DEEP)
    assert result.attributes == {"depth": DEEP} and result.derivations == 1
    assert repr(result.tree) and result.tree.to_dict()["span"] == [0, DEEP + 1]
    assert pickle.loads(pickle.dumps(result)).tree == result.tree
    assert copy.deepcopy(result.tree) == result.tree
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize("format", ["jsonl", "table", "csv"])
def test_a_deep_tree_is_printed(tmp_path, format):
    data = jsonl({"symbols": "a" + ")" * DEEP})
    ran = run("run", write(tmp_path / "g.asg", NESTED), "--tree", "--format", format, stdin=data)
    assert ran.status == 0 and ran.out.count("depth") > DEEP


def test_a_long_sum():
    terms = " + ".join(["b.v"] * DEEP)
    module = attrigram.loads(f"grammar g\nterminal b(v)\nrule S(u) -> b {{ u = {terms} }}")
    assert module.recognize("b", v=[2]).attributes == {"u": 2 * DEEP}
