"""The `tables` extra, with which records are read and printed by column."""

import sys
from functools import cache
from importlib.util import find_spec

from attrigram.files import UserError

_PACKAGES = ("pyarrow", "msgspec", "orjson")


def _installation() -> str:
    """The command for the packages that are missing, if any are."""
    missing = [name for name in _PACKAGES if not find_spec(name)]
    return f"`pip install {' '.join(missing)}`" if missing else ""


def require_arrow(name: str) -> None:
    if command := _installation():
        raise UserError(f"{name}: Parquet needs the `tables` extra: run {command}")


@cache
def has_arrow() -> bool:
    """For a large input. Without Arrow it is read record by record, and the user is told so once."""
    if command := _installation():
        print(f"note: large files go several times as fast with the `tables` extra: run {command}", file=sys.stderr)
    return not command
