"""What a long run does to stay quick and small. Neither changes what a module computes."""

import __future__

import linecache
import re
import sys
from contextlib import contextmanager
from functools import lru_cache
from unittest import mock

from attrigram.modules import loading


@contextmanager
def reusing_bytecode():
    """Python takes longer to compile a module than to test it, and most of its definitions are in other modules too."""

    def compile_pieces(text, *_):
        own, mark, runtime = text.partition("\n# === The runtime.")
        pieces = re.findall(r"(?s)(?:\n@[^\n]*)*\n.*?(?=\n(?:@|def |class |# ===)|\Z)", mark + runtime)
        assert "".join(pieces) == mark + runtime
        return [compile(own, "<module>", "exec"), *map(_compiled, pieces)]

    def run_pieces(pieces, names):
        for piece in pieces:
            exec(piece, names)

    with mock.patch.multiple(loading, create=True, compile=compile_pieces, exec=run_pieces):
        yield


@lru_cache(maxsize=5000)
def _compiled(piece):
    return compile(piece, "<runtime>", "exec", __future__.annotations.compiler_flag)


def forget_modules():
    for name in [name for name in sys.modules if re.fullmatch("attrigram_[0-9a-f]+", name)]:
        del sys.modules[name]
        linecache.cache.pop(f"<{name}>", None)
