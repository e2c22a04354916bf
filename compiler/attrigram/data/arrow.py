"""The `tables` extra, with which records are read and printed by column."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec

from attrigram.files import UserError

_PACKAGES = ("pyarrow", "msgspec", "orjson")
_CLIENT_HAS_EXTRA: ContextVar[bool | None] = ContextVar("client_has_extra", default=None)


def _installation() -> str:
    """The command for the packages that are missing, if any are."""
    missing = [name for name in _PACKAGES if not find_spec(name)]
    return f"`pip install {' '.join(missing)}`" if missing else ""


def require_arrow(name: str) -> None:
    if command := _installation():
        raise UserError(f"{name}: Parquet needs the `tables` extra: run {command}")


def is_installed() -> bool:
    return not _installation()


@contextmanager
def working_for_client(has_extra: bool) -> Iterator[None]:
    """A cluster's worker does as the command's own process would, or its numbers would be spelled differently."""
    token = _CLIENT_HAS_EXTRA.set(has_extra)
    try:
        yield
    except ImportError:
        _require_on_workers()
        raise
    finally:
        _CLIENT_HAS_EXTRA.reset(token)


def _require_on_workers() -> None:
    if _CLIENT_HAS_EXTRA.get() and (command := _installation()):
        raise UserError(f"the cluster's workers need the `tables` extra for this input: run {command} on each")


def has_arrow() -> bool:
    """For a large input. Without Arrow it is read record by record, and the user is told so once."""
    _require_on_workers()
    on_client = _CLIENT_HAS_EXTRA.get()
    return _has_arrow_here() if on_client is None else on_client


@cache
def _has_arrow_here() -> bool:
    if command := _installation():
        print(f"note: large files go several times as fast with the `tables` extra: run {command}", file=sys.stderr)
    return not command
