"""Shorthands for many symbols: those of a `let` list, all but some, and `letters("TATAAT")`."""

from dataclasses import replace

from attrigram.diagnostics import Fault, Report
from attrigram.model import typecheck
from attrigram.model.expansion import COPIED_PARTS, COPIES
from attrigram.model.grammar import Grammar
from attrigram.model.scope import Scope
from attrigram.syntax.tree import Syntax


def listed_symbols(nodes: list[Syntax], scope: Scope) -> tuple[str, ...]:
    """Each node is a symbol or a list of them. A dict stands for its keys."""
    symbols: list[str] = []
    for node in nodes:
        if node.kind == "name" and node.text not in scope.names:
            fix = f'write `"{node.text}"` for a symbol, or define a list above by `let {node.text} = [...]`'
            raise scope.unknown(node, f"`{node.text}` is not defined here", [*scope.names], fix)
        value = node.text if node.kind == "string" else typecheck.constant(node, scope).value
        values = list(value) if isinstance(value, list | tuple | dict) else [value]
        if not values or not all(isinstance(each, str) for each in values):
            fix = 'write symbols in quotes, as in `"7"` or `["A", "C"]`'
            raise Fault("wrong-type", "this is neither a symbol nor a list of symbols", node.span, fix)
        if node.kind != "string":
            scope.expansion.spend(COPIED_PARTS, len(values), node.span)
        symbols += values
    return tuple(dict.fromkeys(symbols))


def complete_negations(grammar: Grammar, scope: Scope, report: Report) -> None:
    """Once all symbols are named, a `not` terminal gets those that it does not exclude."""
    named = grammar.symbols
    with report:
        for terminal in grammar.terminals.values():
            if terminal.excluded:
                scope.expansion.spend(COPIED_PARTS, len(named), terminal.span)
                excluded = set(terminal.excluded)
                terminal.symbols = tuple(symbol for symbol in named if symbol not in excluded)


def spell_letters(rules: list[Syntax], scope: Scope, report: Report) -> list[Syntax]:
    """The rules with quoted symbols for each `letters(...)`, which the parser takes for a symbol and a group."""
    return [_spelled(rule, scope, report) if "letters" in rule.span.text else rule for rule in rules]


def _spelled(node: Syntax, scope: Scope, report: Report) -> Syntax:
    if node.kind not in ("rule", "alternative", "items", "item", "group", "choice"):
        return node
    parts: list[Syntax] = []
    for part in node.parts:
        if node.kind == "items" and parts and _is_call(parts[-1], part):
            head = parts.pop()
            with report:
                parts += _letters(head, part, scope)
        else:
            parts.append(_spelled(part, scope, report))
    return replace(node, parts=parts)


def _is_call(head: Syntax, item: Syntax) -> bool:
    is_word = (head[-2].kind, head[-2].text, head[-1].text) == ("name", "letters", "")
    return is_word and item[0].kind == "group"


def _letters(head: Syntax, item: Syntax, scope: Scope) -> list[Syntax]:
    """With a name or a repeat the letters are a group, and otherwise they join their alternative."""
    group, repetition = item.parts
    items, *clauses = group[0].parts
    fix = 'write `letters("TATAAT")`, or `letters(BOX)` after `let BOX = "TATAAT"`'
    fault = Fault("bad-call", "`letters` takes one text of one letter or more", group.span, fix)
    if len(group.parts) != 1 or len(items.parts) != 1 or any(clause.parts for clause in clauses):
        raise fault
    argument = items[0][0]
    if argument.kind not in ("string", "name") or items[0][-1].text:
        raise fault
    text = typecheck.constant(argument, scope).value
    if not isinstance(text, str) or not text:
        raise fault
    scope.expansion.spend(COPIES, len(text), group.span)
    span = replace(head.span, end=item.span.end)
    letters = [Syntax("item", span, [Syntax("string", span, text=letter), head[-1]]) for letter in text]
    binding = head.parts[:-2]
    if not binding and not repetition.text:
        return letters
    choice = replace(group[0], parts=[replace(items, parts=letters), *clauses])
    return [Syntax("item", span, [*binding, replace(group, parts=[choice]), repetition])]
