"""What a model reads from a record. A table needs this, since its columns do not say what they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from attrigram.data.options import DataOptions
from attrigram.diagnostics import Report, Source
from attrigram.modules import LoadedModel
from attrigram_templates.runtime.front.signals import Signal

Kind = str | int
"""`number`, `id`, `time`, or the size of a vector."""
Reader: TypeAlias = LoadedModel | Sequence[Source] | Sequence[LoadedModel] | None
"""Who the records are for: models, or grammars that need not be fitted."""
RAW_KEYS = ("signal", "strokes", "points", "image")
ANNOTATION_KEYS = ("spans", "tags", "partial")


@dataclass
class Fields:
    tokens: dict[str, Kind] = field(default_factory=dict)
    givens: dict[str, Kind] = field(default_factory=dict)
    raw: list[str] = field(default_factory=list)
    """The inputs that a front end takes, the most fitting first."""
    symbols: set[str] = field(default_factory=set)
    is_known: bool = True
    """False without a grammar: then every column counts, and its cells say what it is."""
    split: str = ""
    """How `input text` cuts a text: `words`, `spaces`, `characters`, `lines` or `regex`."""
    channels: int = 1
    """Of a `signal`."""
    options: DataOptions = field(default_factory=DataOptions)
    has_parts: bool = False

    @property
    def annotations(self) -> list[str]:
        """The columns that mark parts. Without a grammar, `tags` and `partial` are read like any other column."""
        keys = ANNOTATION_KEYS if self.has_parts else () if self.is_known else ["spans"]
        return [key for key in keys if key not in self.tokens and key not in self.givens]

    def add_text(self, split: object) -> None:
        self.raw.append("text")
        self.split = split if split and isinstance(split, str) else "regex"


def fields_in_files(reader: Reader, options: DataOptions | None = None) -> Fields:
    """A signal's `rate` is no given, but it stands in a table as one does."""
    fields = fields_of(reader)
    fields.options = options or DataOptions()
    if fields.is_known and "signal" in fields.raw:
        fields.givens.setdefault("rate", "number")
    return fields


def fields_of(reader: Reader) -> Fields:
    if not reader:
        return Fields(raw=list(RAW_KEYS), is_known=False)
    fields, parts = Fields(), reader if isinstance(reader, Sequence) else [reader]
    for model in (part for part in parts if not isinstance(part, Source)):
        fields.symbols.update(model.symbols)
        for grammar in model.grammars:
            fields.has_parts |= bool(grammar.parts)
            fields.tokens |= grammar.brought_columns
            fields.givens |= {name: kind for name, kind in grammar.inputs.items() if name in grammar.givens}
            if grammar.features and grammar.features.text:
                fields.add_text(grammar.features.text.split)
            fields.raw += grammar.front.source.keys() if grammar.front else ()
            if grammar.front and isinstance(grammar.front.source, Signal):
                fields.channels = grammar.front.source.channels
    if sources := [part for part in parts if isinstance(part, Source)]:
        _add_sources(fields, sources)
    return fields


def _add_sources(fields: Fields, sources: list[Source]) -> None:
    """A fault in the grammar is for the command to report."""
    from attrigram.data.tokens import front_of
    from attrigram.model.build import build_model

    for grammar in build_model(sources, Report(), to_fit=True).grammars:
        fields.symbols.update(grammar.symbols)
        fields.has_parts |= bool(grammar.parts)
        fields.tokens |= {name: attribute.input_kind for name, attribute in grammar.features.inputs.items()}
        fields.givens |= {name: attribute.input_kind for name, attribute in grammar.brought_givens.items()}
        if grammar.features.split:
            fields.add_text(grammar.features.split)
        fields.raw += front_of(grammar.input.steps[:1]).source.keys() if grammar.input else ()
        if grammar.input and grammar.input.steps[0].name == "signal":
            fields.channels = grammar.input.steps[0].values["channels"]
