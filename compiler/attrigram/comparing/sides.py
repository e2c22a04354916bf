"""Reads the two files of a comparison."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from attrigram.comparing.grammars import outline_grammar
from attrigram.comparing.modules import outline_module
from attrigram.comparing.outline import Outline
from attrigram.diagnostics import Source
from attrigram.emit.module import ModelCode
from attrigram.files import read_source, refuse_data
from attrigram.modules.loading import require_this_version, runtime_package, version_of
from attrigram.pipeline import Compilation, compile_sources


@dataclass
class Side:
    """An empty file has no grammar: that is how git passes one that was added or deleted."""

    source: Source
    package: str | None = None
    """The shared runtime that a grammar is compiled for, so that its module has the form of the other side."""

    @classmethod
    def read_both(cls, *paths: Path) -> tuple["Side", "Side"]:
        for path in paths:
            refuse_data(path)
        old, new = (cls(read_source(path, str(path))) for path in paths)
        for side, other in (old, new), (new, old):
            if side.is_module and version_of(side.source.text):
                require_this_version(side.source.text, side.source.name)
                other.package = runtime_package(side.source.text)
        return old, new

    @property
    def is_empty(self) -> bool:
        return not self.source.text.strip()

    @property
    def is_module(self) -> bool:
        return self.source.name.endswith(".py") or self.source.text.startswith('"""')

    @cached_property
    def compilation(self) -> Compilation:
        return compile_sources([self.source])

    @property
    def is_unfitted(self) -> bool:
        return not self.is_empty and not self.is_module and any(g.unfitted for g in self.compilation.model.grammars)

    @cached_property
    def module_text(self) -> str:
        """With stand-ins for any `?`."""
        if self.is_unfitted:
            return ModelCode.of(self.compilation.plans, self.compilation.model.decide).standalone()
        return self.source.text if self.is_module else self.compilation.module(self.package)

    def outlines(self, as_module: bool) -> list[Outline]:
        """A grammar is compared with a module by way of its own module, which loses the same things."""
        if self.is_empty:
            return []
        if as_module:
            return outline_module(Source(self.source.name, self.module_text))
        grammars, plans = self.compilation.model.grammars, self.compilation.plans
        return [outline_grammar(grammar, plan.engine) for grammar, plan in zip(grammars, plans)]
