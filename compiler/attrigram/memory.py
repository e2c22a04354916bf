"""Two ways to keep memory management from taking much of a run's time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """For work that makes millions of objects and next to no cycles. Looking for some would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps freed memory instead of faulting it in again for each array."""
    import numpy as np

    np.empty(4_000_000)
