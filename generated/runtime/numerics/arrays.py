# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""NumPy and SciPy, imported on first use so that a model which needs neither runs without them."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, TypeAlias

__all__ = ["np", "spatial"]


def imported_on_first_use(name: str) -> ModuleType:
    """A stand-in that takes over the real module's names when it is first asked for one."""
    stand_in = ModuleType(name)

    def load(attribute: str) -> object:
        module = import_module(name)
        vars(stand_in).update(vars(module))
        return getattr(module, attribute)

    vars(stand_in)["__getattr__"] = load
    return stand_in


if TYPE_CHECKING:
    import numpy as np
else:
    np = imported_on_first_use("numpy")

if TYPE_CHECKING:
    from scipy import spatial
else:
    spatial = imported_on_first_use("scipy.spatial")

Floats: TypeAlias = "np.typing.NDArray[np.float64]"
Complexes: TypeAlias = "np.typing.NDArray[np.complex128]"
Integers: TypeAlias = "np.typing.NDArray[np.intp]"  # of any width, at run time
Booleans: TypeAlias = "np.typing.NDArray[np.bool_]"
Column: TypeAlias = "np.typing.NDArray[np.float64]"  # an attribute's values; those of an id are objects


def among(codes: Integers, wanted: Sequence[int]) -> Booleans:
    """`np.isin`. For a few small integers, one comparison for each is several times as fast as a look-up."""
    if len(wanted) > 24:
        return np.isin(codes, wanted)
    found = np.zeros(codes.shape, bool)
    for code in wanted:
        found |= codes == code
    return found
