# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The runtime of attrigram's models: a model reads the names in `exports.py` from here."""

import os
import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING


@cache
def exported_homes() -> dict[str, str]:
    """Read from the text of `exports.py`, since running it would import every engine and front end."""
    path = os.path.join(os.path.dirname(__file__), "exports.py")
    text = __spec__.loader.get_data(path).decode()  # type: ignore[union-attr]
    return {name: home for home, name in re.findall(r"from (\S+) import \(?\s*(\w+) as", text)}


if TYPE_CHECKING:
    from .exports import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Imports only the parts that a model names."""
        if name not in exported_homes():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(exported_homes()[name], __name__), name)
        return globals()[name]
