"""Runs a compiled module in this process. Only from here does a grammar's Python run."""

import hashlib
import linecache
import sys
from types import ModuleType

from attrigram.files import UserError, source_of
from attrigram.pipeline import compile_sources


def loads(text: str, *, decide: str | None = None, engine: str | None = None) -> ModuleType:
    """The module for the text of a grammar. `engine` asks for one of `engines(text)` instead of the cheapest."""
    return execute(compile_sources([source_of(text, "<text>")], decide, engine).text)


def execute(text: str) -> ModuleType:
    """Runs a module's text. It is registered under a name made from the text, so that its results can be pickled."""
    name = f"attrigram_{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    if name not in sys.modules:
        module, filename = ModuleType(name), f"<{name}>"
        linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
        try:
            exec(compile(text, filename, "exec"), vars(module))
        except Exception as error:
            raise UserError(f"the module's Python fails on import: {type(error).__name__}: {error}") from error
        sys.modules[name] = module
    return sys.modules[name]
