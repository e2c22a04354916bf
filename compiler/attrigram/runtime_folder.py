"""The folder of `compile --runtime`: the whole runtime, which any number of models share."""

import keyword
from pathlib import Path

from attrigram import outputs
from attrigram.emit.runtime_source import sources
from attrigram.files import UserError

_NOTICE = "# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.\n"


def package_name(folder: Path, module: Path | None) -> str:
    """By which a model imports the folder."""
    name = folder.resolve().name
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UserError(f"Python cannot import a folder called `{name}`: use letters, digits and `_`, as in `runtime`")
    if module is not None and folder.resolve() in (module.resolve().with_suffix(""), *module.resolve().parents):
        raise UserError(
            f"{folder} would hide or hold {module}: give the runtime a folder of its own, beside the module"
        )
    outputs.check_importable(folder.resolve().with_name(f"{name}.py"), folder)
    return name


def stale_files(folder: Path) -> list[Path]:
    """Those that `write_runtime` would write or delete."""
    wanted = _texts(folder)
    changed = [path for path, text in wanted.items() if not path.is_file() or _text_of(path) != text]
    return changed + [path for path in sorted(folder.rglob("*.py")) if path not in wanted and _is_ours(path)]


def write_runtime(folder: Path) -> None:
    """It replaces and deletes only what an earlier call wrote."""
    wanted = _texts(folder)
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, and the runtime needs a folder")
    at_risk = [path for path in wanted if path.exists()]
    if not (folder / "__init__.py").exists():
        at_risk += folder.glob("*.py")
    if foreign := [path for path in at_risk if not _is_ours(path)]:
        raise UserError(f"{foreign[0]} is no part of attrigram's runtime: give the runtime a folder of its own")
    for path in stale_files(folder):
        if path not in wanted:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with outputs.replacing(path) as file:
            file.write(wanted[path])


def _texts(folder: Path) -> dict[Path, str]:
    return {folder / path: _NOTICE + text for path, text in sources().items()}


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _is_ours(path: Path) -> bool:
    return path.is_file() and _text_of(path).startswith(_NOTICE)
