"""The model to draw, from a grammar file or a generated module, without running the grammar's Python."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from attrigram.diagnostics import Source, Span
from attrigram.files import UserError
from attrigram.loading import execute
from attrigram.model.grammar import Alternative, Grammar, Item, Rule, Terminal
from attrigram.pipeline import Compilation
from attrigram.report.loaded import Member, members, spelled

_NOWHERE = Span(Source("", ""), 0, 0)
# A function that returns None gives an undefined value.
_WITHOUT_FUNCTIONS = 'return __import__("collections").defaultdict(lambda: lambda *_: None)'


@dataclass
class Subject:
    grammars: list[Grammar]
    """Lowered. Those from a module have only their rules and terminals."""
    module: ModuleType | None
    """None for a grammar that has still to be fitted."""
    has_python: bool = False

    def classes(self, grammar: Grammar, chosen: Sequence[str]) -> list[Member]:
        found = members(self.module) if self.module else []
        return [each for each in found if each.grammar_name == grammar.name and (not chosen or each.name in chosen)]


def of_compilation(compilation: Compilation) -> Subject:
    grammars = [plan.grammar for plan in compilation.plans]
    if any(grammar.unfitted for grammar in compilation.model.grammars):
        return Subject(grammars, None)
    return Subject(grammars, *_without_python(compilation.text))


def of_module_text(text: str) -> Subject:
    module, has_python = _without_python(text)
    homes = {member.grammar_name: member.grammar for member in members(module)}
    return Subject([_skeleton(*each) for each in homes.items()], module, has_python)


def _without_python(text: str) -> tuple[ModuleType, bool]:
    """A module keeps each grammar's Python in one function, whose body is replaced here."""
    try:
        body = ast.parse(text).body
    except (SyntaxError, ValueError) as error:
        raise UserError(f"the module is damaged: {error}") from None
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    holders = [
        node
        for name, node in functions.items()
        if name.endswith("_python") and f"{name.removesuffix('_python')}_classes" in functions and not node.args.args
    ]
    lines = text.split("\n")
    for node in reversed(holders):
        lines[node.lineno - 1 : node.end_lineno] = [f"def {node.name}():", f"    {_WITHOUT_FUNCTIONS}"]
    return execute("\n".join(lines)), bool(holders)


def _skeleton(name: str, tables: Any) -> Grammar:
    grammar = Grammar(name, _NOWHERE)
    for terminal, (matched, _) in tables.terminals.items():
        symbols, wildcard = (tuple(matched), "") if isinstance(matched, list) else ((), matched)
        grammar.terminals[terminal] = Terminal(
            terminal, _NOWHERE, symbols, wildcard, spelling=spelled(tables, terminal)
        )
    for rule, steps in tables.rules.items():
        grammar.rules[rule] = Rule(rule, _NOWHERE, "" if "." in rule else spelled(tables, rule))
        for step in steps:
            production = tables.productions[step]
            items = [Item(symbol, symbol, "", _NOWHERE) for symbol in production.symbols]
            guards = {target: test for target, test in production.equations.items() if target.startswith("where ")}
            grammar.rules[rule].alternatives.append(
                Alternative(rule, step[len(rule) + 1 :], items, _NOWHERE, "", guards)
            )
    return grammar
