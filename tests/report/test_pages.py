"""The HTML pages: what they show, that users' text stays text, and that they load nothing."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from tests.terminal import ROOT, jsonl, run, write

NAMES = ["<script>x</script>", "{{ 7*7 }}'\"", "$a_$ &amp;\\N", "_two\nlines]]>"]
SHOWN = [name.replace("\n", "\\n") for name in NAMES]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.source = [], [], path.read_text(encoding="utf-8")
        self.feed(self.source)
        assert not {"script", "link", "iframe", "object", "a"} & set(self.tags)
        assert not re.search(r"@import|url\((?!#)", self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        for name, value in attributes:
            assert not name.startswith("on")
            assert not name.endswith(("href", "src")) or value.startswith(("#", "data:"))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def has(self, text):
        return any(text in each for each in self.texts)


@pytest.fixture
def awkward(tmp_path):
    quoted = list(map(json.dumps, NAMES))
    table = ", ".join(f"{name}: 0.25" for name in quoted)
    classes = [
        f"class {n} {{ (x, y) ~ normal(mean=[{i}, 0], sd=[1, 1]); k ~ categorical({{{table}}}) }}"
        for i, n in enumerate(quoted)
    ]
    text = "\n".join(["grammar g", "given x, y, k: id", f"rule S -> {' '.join(quoted)}", *classes])
    records = [
        {"id": name, "label": name, "symbols": NAMES, "x": 3 - i, "y": 0, "k": name} for i, name in enumerate(NAMES)
    ]
    records.append({"id": "stuck", "label": NAMES[0], "symbols": NAMES[::-1], "x": 0, "y": 0, "k": "k"})
    return write(tmp_path / "<b>{{ 1 }}.asg", text), write(tmp_path / "d.jsonl", jsonl(*records))


@pytest.mark.parametrize("command", [["explain", "--limit", 5, "-o"], ["eval", "--report"], ["draw", "-o"]])
def test_text_stays_text_in_a_page(command, awkward, tmp_path):
    assert run(command[0], *awkward, *command[1:], tmp_path / "a.html").status == 0
    page = Page(tmp_path / "a.html")
    assert set(SHOWN) <= set(page.texts) and page.has("<b>{{ 1 }}.asg")


@pytest.mark.parametrize(("part", "form"), [("rules", '"{}"'), ("automaton", '"{}"'), ("densities", "{}")])
def test_text_stays_text_in_a_picture(part, form, awkward, tmp_path):
    assert run("draw", *awkward, "--part", part, "-o", tmp_path / "a.svg").status == 0
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert set(map(form.format, SHOWN)) <= {each.text for each in root.iter("{http://www.w3.org/2000/svg}text")}
    assert not [each for each in root.iter() if each.tag.endswith("script")]


@pytest.mark.parametrize(
    ("name", "tag", "text"),
    [("wrenches", "image", "Head"), ("ecg", "polyline", "Ventricles"), ("pendigits", "polyline", "evidence")],
)
def test_the_parts_are_drawn_on_the_input(name, tag, text, tmp_path):
    data = ROOT / "grammars" / "samples" / f"{name}.jsonl"
    assert run("explain", ROOT / "generated" / f"{name}.py", data, "-o", tmp_path / "a.html").status == 0
    panel = Page(
        write(
            tmp_path / "b.html",
            "".join(re.findall(r'<svg[^>]*width="(?:342|1042)".*?</svg>', Page(tmp_path / "a.html").source, re.S)),
        )
    )
    assert tag in panel.tags and text in panel.texts


def test_the_parts_are_drawn_on_points(tmp_path):
    grammar = write(
        tmp_path / "g.asg", "grammar g\ninput points() -> ball(radius=0.5)\nterminal dab = any\nrule S -> dab+"
    )
    record = {"points": [[x, x % 7] for x in range(60)]}
    assert run("explain", grammar, "-o", tmp_path / "a.html", stdin=jsonl(record)).status == 0
    assert Page(tmp_path / "a.html").tags.count("circle") > 60


def many_classes(tmp_path, count):
    classes = "".join(f"class c{i} {{ x ~ normal({i}, 1) }}\n" for i in range(count))
    return write(tmp_path / "g.asg", f"grammar g\ngiven x\nrule S -> ()\n{classes}")


def test_the_report_has_the_worst_mistakes_first(tmp_path):
    records = [{"id": f"r{x}", "label": "c0", "symbols": "", "x": x} for x in (1, 0, 3, 2)]
    records.append({"id": "long", "label": "c1", "symbols": "a", "x": 0})
    ran = run("eval", many_classes(tmp_path, 4), "--json", "--report", tmp_path / "a.html", stdin=jsonl(*records))
    assert ran.records[0]["wrong"] == 3
    page = Page(tmp_path / "a.html")
    assert re.findall(r"<h3>(\w+):", page.source) == ["r3", "r2", "r1", "long"]
    assert re.findall(r'class="side1">(\w+)</th>', page.source) == ["c0"] * 3
    assert re.findall(r'title="(c\d as [^"]*)">1<', page.source) == [f"c0 as c{i}" for i in range(4)] + ["c1 as (none)"]


def test_the_report_for_200_classes_stays_small(tmp_path):
    records = [{"label": f"c{i}", "symbols": "", "x": i + gap} for i in range(200) for gap in (0, 0.7)]
    assert run("eval", many_classes(tmp_path, 200), "--report", tmp_path / "a.html", stdin=jsonl(*records)).status == 0
    page = Page(tmp_path / "a.html")
    assert page.has("c198 as c199: 1") and page.has("The worst mistakes: 12 of 199") and len(page.source) < 300_000


def test_a_report_on_folds_with_a_broken_record(tmp_path):
    grammar = write(tmp_path / "g.asg", "grammar g\ngiven x\nrule S -> ()\nclass * { x ~ normal(?) }")
    records = [{"label": "ab"[i % 2], "symbols": "", "x": i % 2 * 9 + i / 10} for i in range(20)]
    data = write(tmp_path / "d.jsonl", jsonl(*records, {"id": "odd", "label": "a", "symbols": "", "x": 12}) + "{\n")
    assert run("eval", grammar, data, "--folds", 2, "--report", tmp_path / "a.html").status == 1
    page = Page(tmp_path / "a.html")
    assert page.has("odd: b, posterior") and page.has("d.jsonl:22: this is not JSON")
    assert run("eval", grammar, data, "--report", data).status == 2
