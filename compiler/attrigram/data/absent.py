"""Names the fields that a model would score, but that no record of a file has."""

import difflib
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from attrigram.data.blocks import Block, LineBlock, TextBlock
from attrigram.data.choosing import Form, form_of, table_of
from attrigram.data.fields import Fields, fields_of
from attrigram.data.opening import DataFile
from attrigram.data.records import parsed
from attrigram.model.steps import STEPS
from attrigram.modules import LoadedModel
from attrigram_templates.runtime.core.spellings import RecordKeys, key_likeness

_KEY = re.compile(rb'"((?:[^"\\\n]|\\.){1,200})"\s*:')


def naming_absent_fields(blocks: Iterable[Block], model: LoadedModel) -> Iterator[Block]:
    """The same blocks. Each field is named once, at the end of the first file that lacks it."""
    optional, known = _optional_fields(model), model.keys
    for name, own in groupby(blocks, lambda block: block.name):
        absent, seen = set(optional), set[str]()
        for block in own:
            if absent and not seen:
                seen = _keys_in(block)
                absent -= _fields(seen, known)
            elif absent:
                absent = {field for field in absent if not _mentions(block, field)}
            yield block
        unread = _unread(name, seen, model) if absent else {}
        for field in sorted(absent):
            near = difflib.get_close_matches(key_likeness(field), unread, 1, 0.6 if optional[field] else 0.75)
            if optional[field] or near:
                hint = f": if {unread[near[0]]!r:.40} is meant, rename it" if near else ""
                print(f"warning: {name}: no record has `{field}`, which the grammar reads{hint}", file=sys.stderr)
                del optional[field]


def _optional_fields(model: LoadedModel) -> dict[str, bool]:
    """The inputs that a record can leave out, each with whether it may be scored."""
    found: dict[str, bool] = {}
    for grammar in model.grammars:
        defaults = [(name, default) for name, (_, default) in grammar.givens.items()]
        if grammar.front:
            defaults = [pair for pair in defaults if not any(pair[0] in step.givens for step in STEPS.values())]
        else:
            defaults += [pair for _, attributes in grammar.terminals.values() for pair in attributes.items()]
        scored = {name for site in grammar.sites.values() for name in site.attributes}
        has_measures = bool(grammar.measured)
        optional = (name for name, default in defaults if default is not None and name in grammar.inputs)
        found |= {name: has_measures or name in scored for name in optional}
        if grammar.features and not grammar.front:
            read = grammar.features.reads | {grammar.features.order}
            found |= {name: True for name in grammar.features.inputs if name in read}
    return found


def _texts(block: Block) -> list[bytes]:
    """All the rows of a Parquet file have the keys of the first."""
    if isinstance(block, TextBlock):
        return [text for _, text in block.pieces]
    return [b"".join(block.lines) if isinstance(block, LineBlock) else block.line(0)]


def _keys_in(block: Block) -> set[str]:
    members = (parsed(b'{"%s": 0}' % key) for key in {key for text in _texts(block) for key in _KEY.findall(text)})
    return set[str]().union(*(member for member in members if isinstance(member, dict)))


def _mentions(block: Block, field: str) -> bool:
    """After a file's first block, a quick search for a field's name has to do."""
    key = f'"{field}"'.encode().lower()
    return any(key in text.lower() for text in _texts(block))


def _fields(keys: set[str], known: RecordKeys) -> set[str]:
    """`c1` stands for the vector `c`."""
    names = {known.name_of(key) or key for key in keys} & known.names
    return names | {name[:-1] for name in names if name.endswith("1")}


def _unread(file: str, keys: set[str], model: LoadedModel) -> dict[str, str]:
    """The keys or columns that the model does not read, by their likeness."""
    known = model.keys
    titles = sorted(_titles(DataFile(Path(file)), fields_of(model)) or keys)
    return {key_likeness(title): title for title in titles if title not in known.names and not known.name_of(title)}


def _titles(file: DataFile, fields: Fields) -> list[str]:
    return table_of(file, fields).titles if not file.is_pipe and form_of(file, fields) is Form.TABLE else []
