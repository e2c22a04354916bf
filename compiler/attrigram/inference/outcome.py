"""What every method of inference returns."""

from collections.abc import Callable
from dataclasses import dataclass

from attrigram.diagnostics import counted
from attrigram.learn.examples import Skipped

_SHOWN = 5


@dataclass(frozen=True)
class Inferred:
    text: str
    """The grammar, with all its numbers."""
    examples: int
    findings: list[str]
    notes: list[str]
    skipped: list[Skipped]

    def summary(self, place: Callable[[int], str] = "record {}".format) -> str:
        """`place` says where the record with some number is."""
        lines = [f"inferred a grammar from {counted(self.examples, 'example')}"]
        lines += [f"  {finding}" for finding in self.findings] + [f"note: {note}" for note in self.notes]
        if count := len(self.skipped):
            lines.append(f"warning: left out {count:,} of {self.examples + count:,} records")
            lines += [f"  {place(each.number)} (id {each.id}): {each.message}" for each in self.skipped[:_SHOWN]]
            lines += [f"  and {count - _SHOWN:,} more"] * (count > _SHOWN)
        return "\n".join(lines)
