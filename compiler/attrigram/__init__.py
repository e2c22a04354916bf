"""A compiler from attributed stochastic grammars to standalone Python recognizers."""

from typing import TYPE_CHECKING, Any

from attrigram.diagnostics import GrammarError
from attrigram.files import UserError
from attrigram.version import __version__

if TYPE_CHECKING:
    from attrigram.api import compile, engines, fit, infer, load, loads, read

__all__ = ["GrammarError", "UserError", "__version__", "compile", "engines", "fit", "infer", "load", "loads", "read"]


def __getattr__(name: str) -> Any:
    """The compiler is imported on first use, so that `attrigram --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'attrigram' has no attribute {name!r}")
    from attrigram import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
