"""Makes a module standalone: copies into it the definitions of the runtime that its model reaches."""

import ast
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from attrigram import graphs
from attrigram.emit.layout import WIDTH, block, heading
from attrigram.emit.runtime_source import EXPORTS, Definition, Import, file_order, imported_file, read_file

PREFIX = "runtime"
"""A model reads the runtime's names as `runtime.Grammar`."""
_FOR_MODELS = (
    Import("math"),
    Import("json"),
    Import("collections.abc", "Sequence"),
    Import("itertools", "zip_longest"),
    Import("typing", "Any"),
    Import("typing", "TypedDict"),
)
_Place = tuple[str, str]
"""A file of the runtime, and a name in it."""


@dataclass(frozen=True)
class Linked:
    imports: set[Import]
    """From the standard library."""
    text: str


def without_prefix(model: str) -> tuple[str, set[str]]:
    """A model's code for a file that holds the runtime too, and the names of the runtime that it reads."""
    lines = [line.encode() for line in model.split("\n")]
    reads = [node for node in ast.walk(ast.parse(model)) if isinstance(node, ast.Attribute) and _is_prefix(node.value)]
    for node in sorted(reads, key=lambda each: -each.col_offset):
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = line[: node.col_offset] + line[node.col_offset + len(PREFIX) + 1 :]
    return b"\n".join(lines).decode(), {node.attr for node in reads}


def _is_prefix(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == PREFIX


def link(names: Iterable[str], flags: set[str]) -> Linked:
    """The definitions behind some exported names, without the branches of the flags that are not set."""
    set_flags = frozenset(flags)

    def definition(place: _Place) -> Definition:
        return read_file(place[0]).definition(place[1], set_flags)

    def is_defined(place: _Place) -> bool:
        return place[1] in read_file(place[0]).texts

    def needs(place: _Place) -> list[_Place]:
        path, name = place
        file = read_file(path)
        if name in file.borrowed:
            return [(file.borrowed[name], name)]
        if not is_defined(place):
            return []
        late = [(imported_file(path, module), used) for module, used in definition(place).late]
        return late + [(path, used) for used in sorted(definition(place).uses)]

    reached = graphs.reachable([(EXPORTS, name) for name in sorted(names)], needs)
    kept = set(filter(is_defined, reached))
    imports = {read_file(path).imports[name] for path, name in reached if name in read_file(path).imports}
    parts = []
    for path in file_order({path for path, _ in kept}):
        file = read_file(path)
        parts.append(_part(file.purpose, [definition((path, name)) for name in file.texts if (path, name) in kept]))
    annotated = {name for path, name in reached if name in read_file(path).types_only}
    if absent := sorted(annotated - {name for _, name in kept}):
        imports |= {Import("typing", "Any"), Import("typing", "TypeAlias")}
        aliases = [Definition(f"{name}: TypeAlias = Any", frozenset(), False) for name in absent]
        parts.insert(0, _part("Types of the parts that this model does without.", aliases))
    return Linked(imports, "\n\n\n".join(parts))


def _part(purpose: str, definitions: list[Definition]) -> str:
    """The definitions of one file of the runtime, under a heading that says what they are for."""
    lines = [heading(purpose), "", definitions[0].text]
    for previous, each in pairwise(definitions):
        lines += ["", "", each.text] if previous.has_body or each.has_body else [each.text]
    return "\n".join(lines)


def standard_imports(code: str) -> set[Import]:
    """What a model's own code reads from the standard library."""
    bare = re.sub(r'"(?:[^"\\\n]|\\.)*+"|#.*', "", code)
    words = set(re.findall(r"(?<![\w.])[A-Za-z]\w*(?=[.(\[\],:) \n])", bare))
    return {each for each in _FOR_MODELS if (each.member or each.module) in words}


def import_lines(imports: set[Import]) -> list[str]:
    assert all(each.module.partition(".")[0] in sys.stdlib_module_names for each in imports), imports
    lines = sorted(f"import {each.module}" for each in imports if not each.member)
    for module in sorted({each.module for each in imports if each.member}):
        members = [each.member for each in imports if each.module == module and each.member]
        members.sort(key=lambda name: (not name.isupper(), not name[0].isupper(), name.lower()))  # as isort does
        line = f"from {module} import {', '.join(members)}"
        lines += [line] if len(line) <= WIDTH else block(f"from {module} import (", [f"{m}," for m in members], ")")
    return lines
