"""How far through some data files a command is."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from attrigram.data.forms import workbooks
from attrigram.data.forms.wav import holds_recordings
from attrigram.data.images import holds_images, image_lines
from attrigram.data.parquet import parts_of

_SAMPLE_BYTES = 2**20


class Extent:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths

    @cached_property
    def _lines(self) -> dict[str, float] | None:
        """Of each file: counted where that is quick, and otherwise estimated from its start."""
        found: dict[str, float] = {}
        for path in self.paths:
            if parts := parts_of(path):
                found |= {part.name: part.size() for part in parts}
            elif holds_recordings(path):
                return None
            elif holds_images(path):
                found[str(path)] = len(image_lines(path))
            elif path.is_file() and path.suffix.lower() not in (".json", ".gz", *workbooks.SUFFIXES):
                with path.open("rb") as file:
                    start = file.read(_SAMPLE_BYTES)
                found[str(path)] = max(start.count(b"\n"), 1) * path.stat().st_size / max(len(start), 1)
            else:
                return None
        return found

    @cached_property
    def _before(self) -> dict[str, float]:
        return dict(zip([*(self._lines or ()), ""], accumulate((self._lines or {}).values(), initial=0)))

    def share(self, name: str, line: int) -> float | None:
        """None where there is no telling, as for a pipe."""
        if not self._lines:
            return None
        return (self._before[name] + min(line, self._lines[name])) / max(self._before[""], 1)
