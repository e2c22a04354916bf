"""Checks the `parts` statements: which rules and terminals are results, and under which labels."""

from attrigram.diagnostics import Fault, Report, suggest
from attrigram.model.grammar import Grammar
from attrigram.model.scope import Scope
from attrigram.syntax.tree import Syntax


def declare_parts(grammar: Grammar, names: list[Syntax], scope: Scope, report: Report) -> None:
    """`names` has each member of a family in place of the family."""
    for name in names:
        with report:
            if name.text in grammar.rules:
                grammar.parts[name.text] = grammar.rules[name.text].spelling
            elif name.text in grammar.terminals:
                grammar.parts[name.text] = name.text
            elif name.text.partition("[")[0] not in scope.damaged:
                message = f"`{name.text}` is neither a rule nor a terminal"
                raise Fault("undefined-symbol", message, name.span, _fix(grammar, name.text))


def _fix(grammar: Grammar, name: str) -> str:
    spelled = [rule.name for rule in grammar.rules.values() if rule.spelling == name]
    if spelled:
        return f"that is a label; name its rules, as in `parts {', '.join(spelled[:3])}`"
    known = filter(str.isidentifier, [*grammar.rules, *grammar.terminals])
    return suggest(name, known, f"declare it with `rule {name} -> ...`, or remove it here")
