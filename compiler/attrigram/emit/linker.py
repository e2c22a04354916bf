"""Copies into a module the runtime definitions that it uses, without the branches for features that it lacks."""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import pairwise

from attrigram import graphs
from attrigram.emit.layout import heading

_DEFINITION = re.compile(r"^(?:def |class )?(\w+)(?:\(|:| =)", re.MULTILINE)
_LOCAL_IMPORT = re.compile(r"^from \.(\w+) import", re.MULTILINE)
_Functions = dict[ast.FunctionDef, list[ast.AST]]
"""The functions of a definition, each with all its nodes."""


@dataclass(frozen=True)
class Linked:
    imports: list[str]
    runtime: str
    libraries: set[str]
    """The packages outside the standard library that the module uses."""


@dataclass(frozen=True)
class _Definition:
    text: str
    uses: frozenset[str]
    is_public: bool
    has_body: bool
    """Whether it is a function or a class."""


@dataclass(frozen=True)
class _File:
    texts: dict[str, str]
    """Of each definition, with the comment above it."""
    imports: dict[str, tuple[str, str]]
    purpose: str
    """The file's docstring."""


@cache
def _sources() -> dict[str, str]:
    """The runtime's files, each after those that it imports."""
    folder = resources.files("attrigram_templates.runtime")
    texts = {f.name[:-3]: f.read_text(encoding="utf-8") for f in folder.iterdir() if f.name.endswith(".py")}
    order = graphs.components(sorted(texts), lambda name: _LOCAL_IMPORT.findall(texts[name]))
    return {name: texts[name] for component in order for name in component if name != "features"}


@cache
def runtime_names() -> dict[str, str]:
    """The file of each definition."""
    homes: dict[str, str] = {}
    for file, text in _sources().items():
        for name in _DEFINITION.findall(text):
            if homes.setdefault(name, file) != file:
                raise AssertionError(f"a module has one namespace, but {homes[name]} and {file} both define {name}")
    return homes


def link(used: set[str], flags: Mapping[str, bool], eager: set[str]) -> Linked:
    """`used` are the names that the grammar's own code reads. Libraries not in `eager` are imported on first use."""
    homes, is_lean = runtime_names(), not flags["_FULL"]

    def definition(name: str) -> _Definition:
        # It is worked out once for each setting of the flags that it mentions, whatever the others are.
        mentioned = _words(_read(homes[name]).texts[name]) & flags.keys()
        return _define(name, frozenset((flag, flags[flag]) for flag in mentioned), frozenset(eager), is_lean)

    def inputs(name: str) -> list[str]:
        # A public function is there only if it is asked for, whatever local variables have its name.
        uses = definition(name).uses if name in homes else ()
        return sorted(each for each in uses if not (each in homes and each[0].islower()))

    needed = graphs.reachable(sorted(used), inputs)
    files = {homes[name] for name in needed if name in homes}
    imports = {"math": ("math", ""), "sys": ("sys", ""), "np": ("numpy", ""), "Any": ("typing", "Any")}
    imports |= {"zip_longest": ("itertools", "zip_longest"), "partial": ("functools", "partial")}
    parts = []
    for file in (_read(file) for file in _sources() if file in files):
        definitions = [definition(name) for name in file.texts if name in needed]
        parts.append(_lean_part(definitions) if is_lean else _full_part(file.purpose, definitions))
        imports |= file.imports
    runtime = ("\n\n" if is_lean else "\n\n\n").join(parts)
    imports = {name: source for name, source in imports.items() if name in needed}
    libraries = {module.partition(".")[0] for module, _ in imports.values()} - sys.stdlib_module_names
    at_top = {name: s for name, s in imports.items() if s[0].partition(".")[0] not in libraries - eager}
    return Linked(_import_lines(at_top), runtime, libraries)


def _lean_part(definitions: list[_Definition]) -> str:
    return "\n".join("\n" * each.is_public + each.text for each in definitions).lstrip()


def _full_part(purpose: str, definitions: list[_Definition]) -> str:
    """The definitions of one file of the runtime, under a heading that says what they are for."""
    lines = [heading(purpose), "", definitions[0].text]
    for previous, each in pairwise(definitions):
        lines += ["", each.text] if previous.has_body or each.has_body else [each.text]
    return "\n".join(lines)


def _import_line(name: str, module: str, member: str) -> str:
    if member:
        return f"from {module} import {name}"
    return f"import {module}" if module == name else f"import {module} as {name}"


def _import_lines(imports: dict[str, tuple[str, str]]) -> list[str]:
    lines: list[str] = []
    for is_standard in True, False:
        group = {n: s for n, s in imports.items() if (s[0].partition(".")[0] in sys.stdlib_module_names) == is_standard}
        lines += [""] * bool(lines and group)
        lines += sorted(_import_line(name, module, "") for name, (module, member) in group.items() if not member)
        for module in sorted({module for module, member in group.values() if member}):
            members = sorted(name for name, source in group.items() if source[0] == module and source[1])
            lines.append(f"from {module} import {', '.join(members)}")
    return lines


@cache
def _read(file: str) -> _File:
    tree, lines = ast.parse(_sources()[file]), _sources()[file].split("\n")
    found = _File({}, {}, ast.get_docstring(tree) or "")
    for node in tree.body:
        if isinstance(node, ast.Import):
            found.imports.update({alias.asname or alias.name: (alias.name, "") for alias in node.names})
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found.imports.update({alias.name: (node.module, alias.name) for alias in node.names})
        elif defined := _DEFINITION.match(lines[node.lineno - 1]):
            first = _first_row(node)
            while lines[first - 1].startswith("#"):
                first -= 1
            found.texts[defined[1]] = "\n".join(lines[first : node.end_lineno])
    return found


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


@cache
def _define(name: str, setting: frozenset[tuple[str, bool]], eager: frozenset[str], is_lean: bool) -> _Definition:
    file = _read(runtime_names()[name])
    text = _specialise(file.texts[name], dict(setting)) if setting else file.texts[name]
    node, lines = ast.parse(text).body[0], text.split("\n")
    members = {each: list(ast.walk(each)) for each in (node.body if isinstance(node, ast.ClassDef) else [node])}
    functions = {each: parts for each, parts in members.items() if isinstance(each, ast.FunctionDef)}
    for unread in sorted(_unread_locals(functions), key=lambda each: -each.col_offset):
        line = lines[unread.lineno - 1]
        lines[unread.lineno - 1] = f"{line[: unread.col_offset]}_{line[unread.end_col_offset :]}"
    late = {n: s for n, s in file.imports.items() if s[0].partition(".")[0] not in sys.stdlib_module_names | eager}
    for row, line in sorted(_late_imports(functions, late), reverse=True):
        lines[row] = f"{line}\n{lines[row]}"
    parts = [part for each in members.values() for part in each]
    if isinstance(node, ast.ClassDef):
        parts += [node, *(part for each in [*node.bases, *node.decorator_list] for part in ast.walk(each))]
    omitted = _omitted_rows(node, parts, text.split("\n")) if is_lean else set()
    kept = "\n".join(line for row, line in enumerate(lines[: node.end_lineno]) if row not in omitted)
    has_body = isinstance(node, ast.FunctionDef | ast.ClassDef)
    return _Definition(kept, frozenset(_names(parts)), not name.startswith("_"), has_body)


def _first_row(node: ast.stmt) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1


def _names(parts: list[ast.AST]) -> set[str]:
    return {part.id for part in parts if isinstance(part, ast.Name)}


def _unread_locals(functions: _Functions) -> Iterator[ast.Name]:
    """Variables that only a dropped branch read."""
    for parts in functions.values():
        names = [part for part in parts if isinstance(part, ast.Name)]
        read = {name.id for name in names if not isinstance(name.ctx, ast.Store)}
        read |= {getattr(part.target, "id", "") for part in parts if isinstance(part, ast.AugAssign)}
        yield from (name for name in names if name.id not in read)


def _omitted_rows(node: ast.stmt, parts: list[ast.AST], lines: list[str]) -> set[int]:
    """In a lean module a definition loses its blank and comment lines, and its docstrings unless they are public."""
    rows = {
        row for row in range(node.lineno, node.end_lineno or 0) if not lines[row] or lines[row].lstrip().startswith("#")
    }
    for each in parts:
        if isinstance(each, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(each) and len(each.body) > 1:
            is_private = each.name.startswith("_") or each is not node
            rows.update(range(each.body[0].lineno - 1, each.body[0].end_lineno or 0) if is_private else ())
    return rows


def _late_imports(functions: _Functions, late: dict[str, tuple[str, str]]) -> Iterator[tuple[int, str]]:
    """An import at the start of each function that uses a library which the module does not always need."""
    for function, parts in functions.items():
        first = (function.body[ast.get_docstring(function) is not None :] or function.body)[0]
        for name in late.keys() & _names(parts):
            yield _first_row(first), " " * first.col_offset + _import_line(name, *late[name])


def _truth(test: ast.expr, flags: dict[str, bool]) -> bool | None:
    """The value of a test that is made of flags alone."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return None if (value := _truth(test.operand, flags)) is None else not value
    if isinstance(test, ast.BoolOp):
        values = [_truth(operand, flags) for operand in test.values]
        return None if None in values else (all if isinstance(test.op, ast.And) else any)(values)
    return flags.get(test.id) if isinstance(test, ast.Name) else None


def _ifs(node: ast.AST) -> Iterator[ast.If]:
    """Outer ones first. Expressions hold none, and are most of a tree."""
    if isinstance(node, ast.If):
        yield node
    for field in "body", "handlers", "cases", "orelse", "finalbody":
        for child in getattr(node, field, ()):
            yield from _ifs(child)


def _specialise(text: str, flags: dict[str, bool]) -> str:
    lines: list[str | None] = list(text.split("\n"))
    shifts = [0] * len(lines)
    for node in _ifs(ast.parse(text)):
        test, row = node.test, node.lineno - 1
        operands = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
        values = [_truth(operand, flags) for operand in operands]
        if values[0] is None or (line := lines[row]) is None:
            continue
        then, end = range(row + 1, node.body[-1].end_lineno or 0), node.end_lineno or 0
        if False not in values and None in values:
            rest = line[operands[values.index(None) - 1].end_col_offset :].partition("and ")[2]
            lines[row] = f"{line[: node.col_offset]}if {rest}"
            continue
        kept = range(then.stop + 1, end) if False in values else then
        for i in range(row, end):
            shifts[i] += 4
            lines[i] = lines[i] if i in kept else None
        while False in values and (lines[row - 1] or "").lstrip().startswith("#"):  # it is about the dropped branch
            lines[row := row - 1] = None
    kept_lines = [line[shift:] for line, shift in zip(lines, shifts) if line is not None]
    return re.sub(r"\n\n\n+(?= )", "\n\n", "\n".join(kept_lines))
