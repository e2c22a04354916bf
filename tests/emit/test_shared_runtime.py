"""`compile --runtime FOLDER`: models that share one copy of the runtime."""

import json
import pickle
import subprocess
import sys

import pytest

import attrigram
from attrigram.version import __version__
from attrigram_templates.runtime.version import VERSION
from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, ROOT, run, write

RECORD = json.loads(CHROMOSOME_DATA.read_text().splitlines()[0])


def compile_to(folder, *options, grammar=CHROMOSOME, name="model", runtime="shared"):
    return run("compile", grammar, "-o", folder / f"{name}.py", "--runtime", folder / runtime, *options)


def python(folder, *arguments):
    """Without site-packages, so with neither attrigram nor NumPy."""
    return subprocess.run([sys.executable, "-E", "-S", "-B", *arguments], cwd=folder, capture_output=True, text=True)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}


def test_the_runtime_has_the_compilers_version():
    assert __version__ == VERSION


def test_a_model_works_at_the_top_level_in_a_package_and_as_a_script(tmp_path):
    (package := tmp_path / "package").mkdir()
    write(package / "__init__.py", "")
    assert compile_to(package).status == 0
    call = f"print(model.recognize(**{RECORD}).label)"
    assert python(package, "-c", f"import model; {call}").stdout == "median\n"
    assert python(tmp_path, "-c", f"from package import model; {call}").stdout == "median\n"
    for script in ["package/model.py"], ["-m", "package.model"]:
        assert json.loads(python(tmp_path, *script, CHROMOSOME_DATA).stdout.splitlines()[0])["label"] == "median"


def test_the_folder_does_not_depend_on_the_grammar(tmp_path):
    compile_to(tmp_path, runtime="one")
    compile_to(tmp_path, grammar=ROOT / "grammars" / "rna.asg", name="other", runtime="two")
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


def test_a_runtime_of_another_version_says_so_at_import(tmp_path):
    compile_to(tmp_path)
    version = tmp_path / "shared" / "version.py"
    version.write_text(version.read_text().replace(__version__, "9.0.0"))
    last = python(tmp_path, "-c", "import model").stderr.splitlines()[-1]
    assert last.startswith("ImportError") and "9.0.0" in last and __version__ in last


def test_check_covers_the_model_and_the_folder(tmp_path):
    assert "model.py is missing" in compile_to(tmp_path, "--check").err and not list(tmp_path.iterdir())
    compile_to(tmp_path)
    assert compile_to(tmp_path, "--check").status == 0
    assert "is stale" in run("compile", CHROMOSOME, "-o", tmp_path / "model.py", "--check").err
    flags = tmp_path / "shared" / "flags.py"
    flags.write_text(flags.read_text() + "# an edit\n")
    assert "flags.py is stale" in compile_to(tmp_path, "--check").err
    flags.unlink()
    assert "flags.py is missing" in compile_to(tmp_path, "--check").err


def test_compiling_again_removes_only_what_an_earlier_runtime_left(tmp_path):
    compile_to(tmp_path)
    folder = tmp_path / "shared"
    left = write(folder / "gone.py", (folder / "flags.py").read_text())
    mine = write(folder / "mine.py", "x = 1\n")
    assert compile_to(tmp_path).status == 0 and mine.exists() and not left.exists()


@pytest.mark.parametrize("name", ["__init__.py", "tools.py"])
def test_a_folder_of_other_code_is_refused_and_left_whole(tmp_path, name):
    (tmp_path / "shared").mkdir()
    write(tmp_path / "shared" / name, "x = 1\n")
    done = compile_to(tmp_path)
    assert done.status == 1 and "a folder of its own" in done.err
    assert list(contents(tmp_path).values()) == [b"x = 1\n"]


@pytest.mark.parametrize(
    "runtime, cause", [("my-runtime", "cannot import"), ("json", "would clash"), ("model", "would hide")]
)
def test_a_name_that_cannot_be_imported_is_refused(tmp_path, runtime, cause):
    assert cause in compile_to(tmp_path, runtime=runtime).err and not list(tmp_path.iterdir())


def test_commands_and_the_api_take_a_model_without_its_folder(tmp_path):
    text = attrigram.compile(CHROMOSOME, runtime=tmp_path / "elsewhere")
    (tmp_path / "models").mkdir()
    model = write(tmp_path / "models" / "model.py", text)
    assert run("run", model, CHROMOSOME_DATA).out == run("run", CHROMOSOME, CHROMOSOME_DATA).out
    assert run("explain", model, CHROMOSOME_DATA).status == 0
    assert "No change" in run("diff", model, CHROMOSOME).out
    result = attrigram.load(model).recognize(**RECORD)
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).tree.name)"
    assert subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(result)) == b"S\n"
