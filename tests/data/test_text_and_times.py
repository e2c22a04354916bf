"""Text and time stamps reach a grammar from every form of file."""

import pandas as pd
import pytest

from tests.terminal import ROOT, run, write

DEADLINE = ROOT / "grammars" / "claim_deadline.asg"
STAMPS = ["2024-03-21 10:00:00", "2024-03-23 22:00:00"]
WORDS = 'grammar g\ninput text(split="{}")\nterminal w = any\nrule S(n) -> ws:w+ {{ n = count(ws) }}\n'


def attribute(name, *arguments, stdin=""):
    return [each["attributes"].get(name) for each in run("run", *arguments, stdin=stdin).records]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "excel"])
def test_a_column_of_times(tmp_path, suffix):
    size = 40  # enough to be scored by column
    frame = pd.DataFrame(
        {"case:concept:name": sorted([*range(size)] * 2), "concept:name": ["register", "refuse"] * size}
    )
    frame["time:timestamp"] = pd.to_datetime(STAMPS * size)
    path = tmp_path / f"log.{suffix.replace('excel', 'xlsx')}"
    getattr(frame, f"to_{suffix}")(path)
    assert attribute("took", DEADLINE, path) == [2.5] * size


@pytest.mark.parametrize("cell", ["; ".join(STAMPS), str(STAMPS), "0 216000"])
def test_a_list_of_times_in_a_cell(tmp_path, cell):
    table = write(tmp_path / "log.csv", f'symbols,at\nregister refuse,"{cell}"\n')
    assert attribute("took", DEADLINE, table) == [2.5]


def test_text_from_files_and_pipes(tmp_path):
    words = write(tmp_path / "words.asg", WORDS.format("spaces"))
    lines = write(tmp_path / "lines.asg", WORDS.format("lines"))
    text = '[a] b, c\n\n{"d": 1}\n'
    for data in write(tmp_path / "d.txt", text), write(tmp_path / "auth.log.1", text), "-":
        assert attribute("n", words, data, stdin=text) == [3, 2]
        assert attribute("n", lines, data, stdin=text) == [2]
    assert attribute("n", lines, "--group", "^.", stdin="a1\nb1\na2\n") == [2, 1]
    assert attribute("n", words, stdin='{"text": "a b c"}\n') == [3]
    table = write(tmp_path / "d.csv", 'No,Address\n1,"a b, c"\n')
    assert attribute("n", words, table, "--column", "text=Address") == [3]
