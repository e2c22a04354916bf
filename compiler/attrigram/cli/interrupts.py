"""Ends a command that is told to stop: quietly, and with its unfinished output removed."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """The stack unwinds first. The process then dies of the same signal, so that a shell's loop stops too."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    # A signal that is ignored, as under nohup, stays so.
    earlier = {number: signal.signal(number, stop) for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield
    finally:
        if received:
            signal.signal(received[0], signal.SIG_DFL)
            signal.raise_signal(received[0])
        for number, handler in earlier.items():
            signal.signal(number, handler)
