"""The modules in generated/ are current, and modules are fit to be shipped and reviewed."""

import json
import shutil
import subprocess
import sys

import pytest

import attrigram
from tests.properties.cases import make_case
from tests.properties.profiles import PROFILES
from tests.regenerate import GENERATED, RUNTIME, SOURCES, is_fitted, shares
from tests.terminal import CHROMOSOME_DATA, ROOT, run, write

MODULE = ROOT / "generated" / "chromosome.py"


@pytest.mark.parametrize("name", SOURCES)
def test_each_example_has_a_current_module(name):
    if not is_fitted(SOURCES[name]):
        assert not (ROOT / "generated" / f"{name}.py").exists()
        pytest.skip("it still has `?`, and no fitted form is shipped")
    done = run(
        "compile", SOURCES[name], "-o", GENERATED / f"{name}.py", "--check", *["--runtime", RUNTIME] * shares(name)
    )
    assert done.status == 0, "stale: run `python -m tests.regenerate`"


@pytest.mark.parametrize("name", ["chromosome", "traffic_fines", "chromosome_runs", "cpg_bigram"])
def test_a_deterministic_module_needs_no_library(name):
    data = ROOT / "grammars" / "samples" / f"{name}.jsonl"
    done = subprocess.run(
        [sys.executable, "-S", ROOT / "generated" / f"{name}.py", data], capture_output=True, check=True
    )
    records = [json.loads(line) for line in data.read_text().splitlines()]
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [result["label"] for result in results] == [record.get("label") for record in records]


def test_a_tree_needs_no_library():
    record = json.loads(CHROMOSOME_DATA.read_text().splitlines()[0])
    program = f"import chromosome; print(chromosome.recognize(**{record}).tree.children[0].name)"
    assert subprocess.check_output([sys.executable, "-S", "-B", "-c", program], cwd=MODULE.parent) == b"Q1\n"


@pytest.mark.parametrize(
    "name, own",
    [("chromosome", "Finite"), ("traffic_fines", "Dfa"), ("pump_hmm", "Trellis"), ("rna", "Chart")],
)
def test_a_module_holds_one_engine(name, own):
    module = attrigram.load(SOURCES[name])
    assert {"Finite", "Dfa", "Lr", "Trellis", "Chart", "Forest"} & vars(module).keys() == {own}


def test_modules_of_every_engine_pass_the_linter_and_the_type_checker(tmp_path):
    """The linker keeps different branches of the runtime for each grammar, and every mix must be sound."""
    for profile in PROFILES:
        text = str(make_case(profile, 0).grammar).replace(
            "def blend(one, other):", "def blend(one: float, other: float) -> float:"
        )
        path = write(tmp_path / "g.asg", text)
        attrigram.compile(path, output=tmp_path / f"{profile.replace('-', '_')}.py")
    for path in (ROOT / "generated").glob("*.py"):
        if "_python()" not in (text := path.read_text(encoding="utf-8")):  # the author's Python need not be typed
            write(tmp_path / path.name, text)
    shutil.copytree(RUNTIME, tmp_path / RUNTIME.name)
    config = ["--config", ROOT / "pyproject.toml", "--extend-ignore", "RET,SIM,E501"]
    ruff = ["ruff", "check", "--no-cache"]
    plain = ["--isolated", "--select", "E4,E7,E9,F"]  # ruff's own default changes between its versions
    # A single file costs mypy seconds, so it takes the examples and every sixth profile.
    spared = {profile.replace("-", "_") for index, profile in enumerate(PROFILES) if index % 6}
    typed = [path.name for path in tmp_path.glob("*.py") if path.stem not in spared]
    mypy = ["mypy", "--strict", "--cache-dir", ROOT / ".mypy_cache"]
    for command in [*ruff, *config, "."], [*ruff, *plain, "."], [*mypy, *typed]:
        done = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


def test_each_part_of_a_full_module_says_what_it_is_for():
    own, _, runtime = attrigram.compile(SOURCES["pump_hmm"]).partition("\n# === The runtime.")
    assert "# --- The numbers of the grammar pump_hmm" in own and "# --- The rules of the grammar pump_hmm" in own
    assert runtime.count("\n# --- ") > 10
    assert "class Front" not in runtime and "class Channels" not in runtime
