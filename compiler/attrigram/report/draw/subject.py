"""The model to draw, from a grammar file or a generated module, without running the grammar's Python."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from attrigram.core.lowering import lower
from attrigram.diagnostics import Source, Span
from attrigram.files import UserError
from attrigram.model.expressions import const
from attrigram.model.grammar import Alternative, Grammar, Item, Rule, Terminal
from attrigram.model.naming import name_from
from attrigram.modules import LoadedModel
from attrigram.modules.loading import model_of
from attrigram.pipeline import Compilation
from attrigram.report.loaded import Member, members, spelled
from attrigram_templates import runtime
from attrigram_templates.runtime.core.steps import is_guard

_NOWHERE = Span(Source("", ""), 0, 0)
# A function that returns None gives an undefined value.
_WITHOUT_FUNCTIONS = 'return __import__("collections").defaultdict(lambda: lambda *_: None)'


@dataclass
class Subject:
    grammars: list[Grammar]
    """Lowered. Those from a module have only their rules and terminals."""
    model: LoadedModel | None
    """None for a grammar that has still to be fitted."""
    has_python: bool = False

    def classes(self, grammar: Grammar, chosen: Sequence[str]) -> list[Member]:
        found = members(self.model) if self.model else []
        return [each for each in found if each.grammar_name == grammar.name and (not chosen or each.name in chosen)]


def of_compilation(compilation: Compilation) -> Subject:
    if any(grammar.unfitted for grammar in compilation.model.grammars):
        return Subject([lower(_without_free_bounds(grammar)) for grammar in compilation.model.grammars], None)
    grammars = [plan.grammar for plan in compilation.plans]
    return Subject(grammars, *_without_python(compilation.code.on_runtime("runtime")))


def _without_free_bounds(grammar: Grammar) -> Grammar:
    """Until `fit` has chosen its most, `x{2,?}` is drawn as `x{2,}`."""

    def opened(item: Item) -> Item:
        if not (item.free_most and item.bounds):
            return item
        return replace(item, bounds=item.bounds._replace(most=None) if item.bounds.least > 1 else None)

    rules = {}
    for name, rule in grammar.rules.items():
        alternatives = [replace(each, items=list(map(opened, each.items))) for each in rule.alternatives]
        rules[name] = replace(rule, alternatives=alternatives)
    return replace(grammar, rules=rules)


def of_module_text(text: str) -> Subject:
    model, has_python = _without_python(text)
    homes = {member.grammar_name: member.grammar for member in members(model)}
    return Subject([_skeleton(*each) for each in homes.items()], model, has_python)


def _without_python(text: str) -> tuple[LoadedModel, bool]:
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
    return model_of("\n".join(lines)), bool(holders)


def _skeleton(name: str, tables: runtime.Grammar) -> Grammar:
    grammar = Grammar(name, _NOWHERE)
    for terminal, (matched, _) in tables.terminals.items():
        found = grammar.terminals[terminal] = Terminal(terminal, _NOWHERE, (), spelling=spelled(tables, terminal))
        if isinstance(matched, list):
            found.symbols = tuple(matched)
        elif isinstance(matched, dict):
            found.excluded = tuple(matched["not"])
            found.wildcard = "else"
        elif isinstance(matched, str):
            found.wildcard = matched
        else:
            found.regex = matched
            found.wildcard = "regex"
    for rule, steps in tables.rules.items():
        grammar.rules[rule] = Rule(rule, _NOWHERE, "" if "." in rule else spelled(tables, rule))
        for step in steps:
            production = tables.productions[step]
            items = [Item(symbol, symbol, "", _NOWHERE) for symbol in production.symbols]
            guards = {target: const(True) for target in production.equations if is_guard(target)}
            label = step[len(rule) + 1 :]
            # A label that only repeats the symbols is left out of the picture.
            spellings = (label,) if label == name_from(list(production.symbols)) else ()
            grammar.rules[rule].alternatives.append(
                Alternative(rule, label, items, _NOWHERE, "", guards, spellings=spellings)
            )
    return grammar
