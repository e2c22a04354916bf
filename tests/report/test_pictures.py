"""What the pictures of `tokens` and `explain` let one read."""

import re

import numpy as np

from tests.terminal import jsonl, run, write


def texts(markup):
    return re.findall(r"<text[^>]*>([^<]*)", markup)


def test_a_signal_is_a_wide_strip_with_axes(tmp_path):
    grammar = write(tmp_path / "g.asg", 'grammar g\ninput signal(rate=50) -> runs(value, [0], names=["low", "high"])')
    record = {"signal": (40 * np.sin(np.arange(501) / 20)).tolist()}
    assert run("tokens", grammar, "-o", tmp_path / "t.svg", stdin=jsonl(record)).status == 0
    found = texts((tmp_path / "t.svg").read_text())
    assert {"time", "0", "5", "10", "-20", "20"} <= set(found) and found.count("high") > 3


def test_a_box_shows_its_name_or_as_much_as_fits(tmp_path):
    grammar = write(
        tmp_path / "g.asg", "grammar g\nterminal send_for_credit_collection\nrule S -> send_for_credit_collection+"
    )
    for count, shown in (3, "send_for_credit_collection"), (12, "send_fo..."):
        record = {"symbols": ["send_for_credit_collection"] * count}
        assert run("explain", grammar, "-o", tmp_path / "e.html", stdin=jsonl(record)).status == 0
        assert texts((tmp_path / "e.html").read_text()).count(shown) >= count
