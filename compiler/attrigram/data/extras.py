"""The libraries that only some forms of file need."""

from importlib.util import find_spec

from attrigram.files import UserError

_PACKAGES = {"Bio": "biopython"}


def require(file: str, form: str, *modules: str) -> None:
    if missing := [_PACKAGES.get(module, module) for module in modules if not find_spec(module)]:
        raise UserError(f"{file}: {form} needs the `formats` extra: run `pip install {' '.join(missing)}`")
