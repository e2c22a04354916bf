"""No symbol, label, comment or file name can become code in a module, or change what the module answers."""

import ast
import json
import math
import re

import pytest

import attrigram
from attrigram.files import source_of
from attrigram.modules.loading import execute
from attrigram.pipeline import compile_sources
from tests.terminal import jsonl, run, write

BREAKS = ["\n", "\r", "\r\n", "\x0b", "\x0c", "\x1c", "\x85", "\u2028", "\u2029", "\\\n", "\0", "\u202e"]
TEXTS = [
    "".join(f"{mark}injected()#" for mark in BREAKS),
    '"""+injected()+"""\'+injected()+\'"+injected()+"\\',
    "{{ injected() }}{% raw %}{injected()}%s\\N{DASH}\\x",
    "\n```python\ninjected()\n```\n}\nrule X -> injected",
    "(" + "a" * 130 + ")[b,c]",
    "f(x, y) + [1, 2] if a else b or " * 6,
    'np.on["x"] # coding: utf-7 # type: int',
    *["", " ", "$", ".", "-", "|", "a:b", "a.b*", "x>", "'", "start", "any", "else", "😀é"],
]
GRAMMAR = """grammar g # COMMENT
terminal t(v, k: id = TEXT) = TEXT | "t"
let TABLE = {TEXT: 1, "t": 2}
rule S as TEXT (u, i: id) -> x:t SYMBOLS TAIL { # COMMENT
  u = TABLE[x.symbol]; i = x.k
} GUARD
class TEXT { t.v ~ normal(0, 1) when symbol == TEXT; t.k ~ categorical({TEXT: 0.5}, other=0.1) }
measure m = count(of=TEXT)
reject when i != TEXT or m != 1
"""


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def assert_no_code(text):
    assert "injected" not in {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
    assert text.replace("\n", "").isprintable()


def answers(texts, tail, guard="", more=""):
    """The grammar names each text as a symbol, and has them all together in every other place for a text."""
    text, symbols = "".join(texts), " ".join(map(quoted, texts))
    parts = {"TEXT": quoted(text), "COMMENT": re.sub("[\r\n]", "", text), "SYMBOLS": symbols}
    source = GRAMMAR.replace("TAIL", tail).replace("GUARD", guard) + more
    source = re.sub("|".join(parts), lambda match: parts[match[0]], source)
    record, found = {"symbols": [text, *texts, "z"], "v": [0.5] * (len(texts) + 2)}, {}
    for engine in attrigram.engines(source):
        code = compile_sources([source_of(source, text)], engine=engine).text
        assert_no_code(code)
        module = execute(code)
        result = module.recognize(**record)
        assert (result.status, result.label, result.attributes) == ("accepted", text, {"u": 1, "i": text})
        assert [node.name for node in result.tree.children] == ["t", *texts, "z"]
        found[engine] = result.log_likelihood[text], module.recognize_batch([record]).log_likelihood[0, 0]
    return found


@pytest.mark.parametrize(
    "shape",
    [
        ('"z"',),
        ('"z"+', "where x.symbol == TEXT"),
        ('"z"', "", 'errors { delete t: 0.1; substitute "z" as TEXT: 0.1; limit 1 }'),
    ],
)
def test_in_a_grammar(shape):
    assert answers(TEXTS, *shape) == answers([f"plain{number}" for number in range(len(TEXTS))], *shape)


@pytest.mark.parametrize("name", ["prior", "errors", "rule", "repeat"])
def test_an_attribute_is_no_setting(name):
    statistics = f"class a {{ prior 1; {name} ~ normal(0, 1) power 2; rule power: 1 1; errors {{ delete 0 }} }}"
    module = attrigram.loads(f'grammar g\ngiven {name}\nrule power -> "a"\n{statistics}')
    assert module.recognize("a", **{name: 0}).log_likelihood["a"] == pytest.approx(-math.log(2 * math.pi))


def test_symbols_that_differ_only_in_what_is_escaped_stay_apart():
    module = attrigram.loads('grammar g\nrule S -> "\\u2028" " 28" "%2028"')
    assert module.recognize(["\u2028", " 28", "%2028"]).status == "accepted"


def test_through_fit(tmp_path):
    statistics = "class * { t.symbol ~ categorical(?); t.k ~ categorical(?); t.v ~ normal(?) by k }"
    grammar = write(tmp_path / "g.asg", f"grammar g\nterminal t(v, k: id) = any\nrule S -> t\n{statistics}")
    texts = [text for text in TEXTS if text] * 3
    labels = [f"<{text}>" for text in texts]  # spaces around a label would not count
    data = jsonl(*({"id": t, "label": label, "symbols": [t], "k": [t], "v": [0]} for t, label in zip(texts, labels)))
    assert run("fit", grammar, "-o", tmp_path / "f.asg", stdin=data).status == 0
    assert_no_code(run("compile", tmp_path / "f.asg").out)
    assert [result["label"] for result in run("run", tmp_path / "f.asg", stdin=data).records] == labels


@pytest.mark.parametrize("options", [["--method", "chunks", "--levels", 2], ["--method", "states"], []])
def test_through_infer(tmp_path, options):
    texts = [text for text in TEXTS if text]
    records = [{"label": label, "symbols": [text, label, text]} for label in texts[:4] for text in texts]
    data = write(tmp_path / '"""\ninjected()\r\u2028.jsonl', jsonl(*records * 2))
    assert run("infer", data, "-o", tmp_path / "g.asg", *options).status == 0
    assert_no_code(run("compile", tmp_path / "g.asg").out)
    module = attrigram.load(tmp_path / "g.asg")
    assert set(texts) <= set(module.SYMBOLS) and all(result.label for result in module.recognize_batch(records))


def test_through_import(tmp_path):
    texts = [re.sub("[\r\n']", "", text) for text in TEXTS]
    rules = "".join(f"S -> '{text}' '{number}'\n" for number, text in enumerate(texts))
    source = write(tmp_path / '"""\ninjected()\r\u2028.cfg', f"# {texts[0]}\n{rules}S -> Missing '{texts[0]}'\n")
    assert run("import", source, "-o", tmp_path / "g.asg").status == 0
    assert_no_code(run("compile", tmp_path / "g.asg").out)
    module = attrigram.load(tmp_path / "g.asg")
    assert all(module.recognize([text, number]).status == "accepted" for number, text in enumerate(texts))
