"""Copies into a module the runtime definitions that it uses, without the branches for features that it lacks."""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources

from attrigram import graphs

_DEFINITION = re.compile(r"^(?:def |class )?(\w+)(?:\(|:| =)", re.MULTILINE)
_LOCAL_IMPORT = re.compile(r"^from \.(\w+) import", re.MULTILINE)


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
    stands_apart: bool
    """Whether a blank line goes before it."""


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
    homes, setting = runtime_names(), tuple(sorted(flags.items()))

    def definition(name: str) -> _Definition:
        return _read(homes[name], setting, frozenset(eager))[0][name]

    def inputs(name: str) -> list[str]:
        return sorted(definition(name).uses) if name in homes else []

    needed = graphs.reachable(sorted(used), inputs)
    files = [file for file in _sources() if any(homes.get(name) == file for name in needed)]
    imports = {"math": ("math", ""), "sys": ("sys", ""), "np": ("numpy", ""), "Any": ("typing", "Any")}
    imports["zip_longest"] = ("itertools", "zip_longest")
    pieces: list[_Definition] = []
    for file in files:
        definitions, imported = _read(file, setting, frozenset(eager))
        first, *rest = [each for name, each in definitions.items() if name in needed]
        pieces += [replace(first, stands_apart=True), *rest]
        imports |= imported
    runtime = "".join(
        "\n" * (i > 0) + "\n" * piece.stands_apart + piece.text for i, piece in enumerate(pieces)
    ).lstrip()
    imports = {name: source for name, source in imports.items() if name in needed}
    libraries = {module.partition(".")[0] for module, _ in imports.values()} - sys.stdlib_module_names
    at_top = {name: s for name, s in imports.items() if s[0].partition(".")[0] not in libraries - eager}
    return Linked(_import_lines(at_top), runtime, libraries)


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
def _read(
    file: str, setting: tuple[tuple[str, bool], ...], eager: frozenset[str]
) -> tuple[dict[str, _Definition], dict[str, tuple[str, str]]]:
    text = _specialise(_sources()[file], dict(setting))
    tree, lines = ast.parse(text), text.split("\n")
    for name in sorted(_unread_locals(tree), key=lambda name: -name.col_offset):
        line = lines[name.lineno - 1]
        lines[name.lineno - 1] = f"{line[: name.col_offset]}_{line[name.end_col_offset :]}"
    imports: dict[str, tuple[str, str]] = {}
    for node in tree.body:
        if isinstance(node, ast.Import):
            imports |= {alias.asname or alias.name: (alias.name, "") for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            imports |= {alias.name: (node.module, alias.name) for alias in node.names}
    late = {n: s for n, s in imports.items() if s[0].partition(".")[0] not in sys.stdlib_module_names | eager}
    definitions = {}
    for node in tree.body:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
        if found := _DEFINITION.match(lines[node.lineno - 1]):
            own = dict(enumerate(lines[first : node.end_lineno], first))
            for row, line in sorted(_late_imports(node, late), reverse=True):
                own[row] = f"{line}\n{own[row]}"
            for row in _omitted_rows(node, lines):
                del own[row]
            while lines[first - 1].startswith("#"):
                first -= 1
                own[first] = lines[first]
            uses = frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))
            stands_apart = not found[1].startswith("_")
            definitions[found[1]] = _Definition("\n".join(own[row] for row in sorted(own)), uses, stands_apart)
    return definitions, imports


def _unread_locals(tree: ast.Module) -> Iterator[ast.Name]:
    """Variables that only a dropped branch read."""
    for function in (f for node in tree.body for f in (node.body if isinstance(node, ast.ClassDef) else [node])):
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        read = {name.id for name in names if not isinstance(name.ctx, ast.Store)}
        read |= {getattr(node.target, "id", "") for node in ast.walk(function) if isinstance(node, ast.AugAssign)}
        yield from (name for name in names if name.id not in read and isinstance(function, ast.FunctionDef))


def _omitted_rows(node: ast.stmt, lines: list[str]) -> set[int]:
    """The runtime is fixed text that a reviewer skips, so it is kept short.

    A definition loses its blank and comment lines, and only public classes and functions keep their docstrings.
    """
    rows = {
        row for row in range(node.lineno, node.end_lineno or 0) if not lines[row] or lines[row].lstrip().startswith("#")
    }
    for each in ast.walk(node):
        if isinstance(each, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(each) and len(each.body) > 1:
            is_private = each.name.startswith("_") or each is not node
            rows.update(range(each.body[0].lineno - 1, each.body[0].end_lineno or 0) if is_private else ())
    return rows


def _late_imports(node: ast.stmt, late: dict[str, tuple[str, str]]) -> Iterator[tuple[int, str]]:
    """An import at the start of each function that uses a library which the module does not always need."""
    for function in node.body if isinstance(node, ast.ClassDef) else [node]:
        if isinstance(function, ast.FunctionDef):
            first = function.body[ast.get_docstring(function) is not None :][:1] or function.body
            row = min(each.lineno for each in [first[0], *getattr(first[0], "decorator_list", [])]) - 1
            for name in late.keys() & {each.id for each in ast.walk(function) if isinstance(each, ast.Name)}:
                yield row, " " * first[0].col_offset + _import_line(name, *late[name])


def _truth(test: ast.expr, flags: dict[str, bool]) -> bool | None:
    """The value of a test that is made of flags alone."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return None if (value := _truth(test.operand, flags)) is None else not value
    if isinstance(test, ast.BoolOp):
        values = [_truth(operand, flags) for operand in test.values]
        return None if None in values else (all if isinstance(test.op, ast.And) else any)(values)
    return flags.get(test.id) if isinstance(test, ast.Name) else None


def _specialise(text: str, flags: dict[str, bool]) -> str:
    lines: list[str | None] = list(text.split("\n"))
    shifts = [0] * len(lines)
    for node in ast.walk(ast.parse(text)):
        if not isinstance(node, ast.If):
            continue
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
    kept_lines = [line[shift:] for line, shift in zip(lines, shifts) if line is not None]
    return re.sub(r"\n\n\n+(?= )", "\n\n", "\n".join(kept_lines))
