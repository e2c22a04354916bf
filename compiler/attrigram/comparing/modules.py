"""Outlines a generated module from its text. None of it is run: a module under review may hold any code."""

import ast
import math
import operator
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from attrigram.comparing.grammars import python_statements
from attrigram.comparing.outline import Outline, Statement, Unknown
from attrigram.core.lowering import is_repeat
from attrigram.diagnostics import Source
from attrigram.files import UserError
from attrigram_templates.runtime.densities.packed import unpacked_classes

_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_DERIVED = (
    "rules",
    "sites",
    "columns",
    "column_forms",
    "long_symbols",
    "id_constants",
    "rejection_summaries",
    "symbols",
    "calls_python",
    "needs_numpy",
    "automaton",
    "on_givens",
    "is_local",
    "decide",
)
"""The tables that are compared in another way, or follow from the others."""


def outline_module(source: Source) -> list[Outline]:
    try:
        body = ast.parse(source.text).body
        functions = {each.name: each for each in body if isinstance(each, ast.FunctionDef)}
        engines = ast.literal_eval(_assigned(body)["ENGINES"])
        own = [name for name in functions if name.endswith("_grammar") and _sibling(name, "classes") in functions]
        return [_outline(*each, functions, source) for each in zip(engines, engines.values(), own, strict=True)]
    except (SyntaxError, LookupError, AttributeError, TypeError, ValueError, RecursionError):
        raise UserError(f"{source.name} is not a module as attrigram writes it: compare the grammars instead") from None


def _sibling(function: str, part: str) -> str:
    return f"{function.removesuffix('grammar')}{part}"


def _outline(name: str, engine: str, function: str, functions: dict[str, ast.FunctionDef], source: Source) -> Outline:
    body, outline = functions[function].body, Outline(name, engine=engine)
    assigned = _assigned(body)
    tables = {keyword.arg: keyword.value for keyword in assigned["grammar"].keywords}
    outline.classes = _classes(functions[_sibling(function, "classes")].body)
    outline.terminals = {key: symbols for key, (symbols, _) in _value(tables["terminals"], {}).items()}
    outline.attributes = _value(tables["attributes"], {}) if "attributes" in tables else []
    outline.columns = _value(tables["columns"], {}) if "columns" in tables else {}
    outline.cyclic, outline.has_rejections = "cyclic" in tables, "rejections" in tables
    outline.statements.append(Statement("grammar", name, f"grammar {name}"))
    lines = source.text.split("\n")
    for key, node in zip(tables["rules"].keys, tables["rules"].values):
        (rule, _, label), (items, equations) = key.value.rpartition("."), node.elts
        outline.rules.setdefault(rule, {})[label] = [item.rpartition(":")[2] for item in _value(items, {}).split()]
        outline.has_guards |= any(target.value.startswith("where ") for target in equations.keys)
        if not is_repeat(rule):
            text = _comment_above(lines, key.lineno)
            outline.statements.append(Statement(f"rule {rule}", "".join(text.split()), f"rule {text}"))
    for each in body:  # the constants
        if isinstance(each, ast.AnnAssign) and each.value:
            text = f"let {ast.unparse(each.target)} = {ast.unparse(each.value)}"
            outline.statements.append(Statement(f"let {ast.unparse(each.target)}", text, text))
    tables |= {each.arg: each.value for each in vars(body[-1])["value"].keywords if each.arg == "best"}
    outline.statements += [each for key in tables if key not in _DERIVED for each in _entries(key, tables[key])]
    if python := functions.get(_sibling(function, "python")):
        outline.statements += python_statements(python.body[:-1])
    return outline


def _classes(body: list[Any]) -> dict[str, dict[str, Any]]:
    known: dict[str, Any] = {}
    for key, node in _assigned(body).items():
        known[key] = _value(node, known)
    if isinstance(returned := body[-1].value, ast.Call):
        classes = unpacked_classes(*(_value(argument, known) for argument in returned.args))
    else:
        classes = _value(returned, known)
    return {name: {key: value for key, value in own.items() if value is not None} for name, own in classes.items()}


def _entries(table: str, node: ast.expr) -> Iterator[Statement]:
    if isinstance(node, ast.Call) and len(node.args) == 1 and isinstance(node.args[0], ast.Dict):
        node = node.args[0]
    pairs = zip(node.keys, node.values) if isinstance(node, ast.Dict) else [(None, node)]
    for key, value in pairs:
        subject = f"{table} {ast.unparse(key)}" if key else table
        text = subject if table == "rejections" else f"{subject}: {ast.unparse(value)}"
        yield Statement(subject, text, text)


def _comment_above(lines: list[str], line: int) -> str:
    first = line - 1
    while lines[first - 1].lstrip().startswith("#"):
        first -= 1
    return " ".join(each.strip()[1:].strip() for each in lines[first : line - 1])


def _assigned(body: list[ast.stmt]) -> dict[str, Any]:
    statements = [each for each in body if isinstance(each, ast.Assign | ast.AnnAssign)]
    return {ast.unparse(s.targets[0] if isinstance(s, ast.Assign) else s.target): s.value for s in statements}


def _value(node: ast.expr, known: dict[str, Any]) -> Any:
    """Literals, names and arithmetic. Anything else is compared as it is written."""
    if isinstance(node, ast.Dict):
        found: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values):
            found |= {_value(key, known): _value(value, known)} if key else _value(value, known)
        return found
    if isinstance(node, ast.List | ast.Tuple):
        return (list if isinstance(node, ast.List) else tuple)(_value(each, known) for each in node.elts)
    with suppress(ArithmeticError, LookupError, TypeError, ValueError):
        if isinstance(node, ast.Subscript):
            return _value(node.value, known)[_value(node.slice, known)]
        if isinstance(node, ast.BinOp):
            left, right = _value(node.left, known), _value(node.right, known)
            if {type(left), type(right)} <= {int, float}:
                return _OPERATORS[type(node.op)](float(left), right)
            if isinstance(left, str) and isinstance(node.op, ast.Add):
                return left + right
        return known[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)
    return Unknown(ast.unparse(node))
