"""Lets the results of a module that was run from its text be unpickled in a process that never loaded it."""

import copyreg
import sys
import zlib
from collections.abc import Callable
from functools import cached_property
from types import ModuleType

Loader = Callable[[str], ModuleType]


class _PickledModule:
    """Stands first in a pickle, with the text, so that the rest can be read."""

    def __init__(self, module: ModuleType, text: str, load: Loader) -> None:
        self.module = module
        self.text = text
        self.load = load

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(self.text.encode())

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle_module, (self.module.__name__, self._packed, self.load)

    def __deepcopy__(self, memo: object) -> ModuleType:
        return self.module

    def reduce(self, value: object) -> tuple[object, ...]:
        reduced = value.__reduce_ex__(2)
        assert isinstance(reduced, tuple)
        make, arguments, *state = reduced
        return _unpickle_value, (self, make, arguments), *state


def make_portable(module: ModuleType, text: str, load: Loader) -> None:
    """Results, trees, batches and streams hold the module's MODEL, or are of the classes in its copy of the runtime."""
    pickled = _PickledModule(module, text, load)
    model = vars(module).get("MODEL")
    if model is not None:
        vars(model)["__reduce_ex__"] = lambda protocol: (getattr, (pickled, "MODEL"))
    for value in vars(module).values():
        if isinstance(value, type) and value.__module__ == module.__name__ and value is not type(model):
            copyreg.pickle(value, pickled.reduce)  # type: ignore[arg-type]


def _unpickle_module(name: str, packed: bytes, load: Loader) -> ModuleType:
    return sys.modules.get(name) or load(zlib.decompress(packed).decode())


def _unpickle_value(_: ModuleType, make: Callable[..., object], arguments: tuple[object, ...]) -> object:
    return make(*arguments)
