"""The progress bar of the commands that may take long."""

import sys
import time

from attrigram.cli.terminal import unescaped
from attrigram.diagnostics import printable

_WIDTH = 30


class ProgressBar:
    """On standard error, if that is a terminal."""

    def __init__(self) -> None:
        self.is_shown, self.drawn = sys.stderr.isatty(), 0.0

    def __call__(self, stage: str, share: float | None) -> None:
        if self.is_shown and time.monotonic() > self.drawn + 0.1:
            self.drawn = time.monotonic()
            bar = "" if share is None else f"[{'#' * round(_WIDTH * min(share, 1)):<{_WIDTH}}] {share:4.0%} "
            print(f"\r\x1b[K{bar}{printable(stage)}", end="", file=unescaped(sys.stderr), flush=True)

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        print("\r\x1b[K" * bool(self.drawn), end="", file=unescaped(sys.stderr), flush=True)
