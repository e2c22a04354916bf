"""What Python answers differently by version or by host, fixed here so that modules and fitted files are the same."""

import operator
import re
import sys
from collections.abc import Iterable
from functools import reduce

_BUILTINS = """
    abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex copyright
    credits delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash
    help hex id input int isinstance issubclass iter len license list locals map max memoryview min next object oct open
    ord pow print property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple type
    vars zip ArithmeticError AssertionError AttributeError BaseException Ellipsis Exception FloatingPointError
    ImportError IndexError KeyError LookupError MemoryError NameError NotImplemented NotImplementedError OSError
    OverflowError RecursionError RuntimeError StopIteration TypeError ValueError Warning ZeroDivisionError
"""
BUILTIN_NAMES = frozenset(_BUILTINS.split())
"""Those that a module may use. `dir(builtins)` also has what a host such as IPython adds."""

_IN_SOME_VERSIONS = """
    aifc annotationlib asynchat asyncore audioop cgi cgitb chunk compression crypt distutils imghdr imp lib2to3 mailcap
    msilib nis nntplib ossaudiodev pipes profiling smtpd sndhdr spwd sunau telnetlib uu xdrlib
"""
STANDARD_MODULES = sys.stdlib_module_names - frozenset(_IN_SOME_VERSIONS.split())
"""Those of every supported version."""

INVISIBLE = re.compile(
    r"[\x00-\x1f\x7f-\xa0\xad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u1680\u180e\u2000-\u200f\u2028-\u202f"
    r"\u205f-\u206f\u3000\ud800-\uf8ff\ufdd0-\ufdef\ufeff\ufff0-\ufffb\ufffe\uffff\U000110bd\U000110cd"
    r"\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e00ff\U000e01f0-\U0010ffff]"
)
"""Controls, formats, odd spaces and private characters. `isprintable` also refuses what is newer than its Python."""


def added(values: Iterable[float]) -> float:
    """From left to right. `sum` compensates for rounding since Python 3.12."""
    return reduce(operator.add, values, 0)
