"""The package works from a wheel and from a git URL, away from the checkout. Nothing is downloaded."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, ROOT, run

pytest.importorskip("hatchling")
pytest.importorskip("pip")
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check", "-q"]


def call(*command, **options):
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy, so that changes that are not yet committed are tested too."""
    folder = tmp_path_factory.mktemp("project")
    for name in "compiler", "templates":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in ROOT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, folder)
    return folder


def wheel(project, folder):
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, project)
    return next(folder.glob("*.whl"))


def git_url(project, _):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in ["init"], ["add", "."], ["commit", "-m", "Test"]:
        call(*git, *arguments, cwd=project, env=env)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_compiles_and_runs(project, tmp_path, source):
    site = tmp_path / "site"
    call(sys.executable, "-m", "pip", "install", *OFFLINE, "--no-compile", "--target", site, source(project, tmp_path))
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = "import attrigram as a, attrigram_templates as t; print(a.__file__); print(t.__file__)"
    assert all(path.startswith(str(site)) for path in call(sys.executable, "-c", where, **away).splitlines())
    call(site / "bin" / "attrigram", "compile", CHROMOSOME, "-o", "chromosome.py", **away)
    assert call(sys.executable, "chromosome.py", CHROMOSOME_DATA, **away) == run("run", CHROMOSOME, CHROMOSOME_DATA).out
