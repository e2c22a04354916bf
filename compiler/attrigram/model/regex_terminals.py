"""Terminals that are regular expressions, and their named groups."""

import keyword

from attrigram.diagnostics import Fault, Report
from attrigram.model.expressions import ID
from attrigram.model.grammar import Attribute, Grammar, Terminal
from attrigram.model.text_functions import regular_expression
from attrigram.syntax.tree import Syntax

_KEYS = ("id", "label", "symbols", "symbol", "text")


def declare_regex(grammar: Grammar, terminal: Terminal, node: Syntax) -> None:
    """A group that no terminal declares is an id, which features may read."""
    terminal.symbols = ()
    terminal.wildcard = "regex"
    groups = grammar.features.groups
    try:
        terminal.regex = regular_expression(node)
    except Fault:
        groups |= terminal.attributes  # so that they get no error of their own
        raise
    for name in terminal.regex.groupindex:
        if name in _KEYS or keyword.iskeyword(name):
            message = f"a group cannot be called `{name}`, which has its own meaning"
            raise Fault("reserved-name", message, node.span, f"use another name, such as `{name}_`")
        groups[name] = Attribute(name, ID, node.span)


def complete_regexes(grammar: Grammar, report: Report) -> None:
    """Once all terminals are declared, an expression gets the named symbols that it matches, and a group its type."""
    named = grammar.symbols
    for terminal in grammar.terminals.values():
        if terminal.regex:
            terminal.symbols = tuple(filter(terminal.regex.fullmatch, named))
    groups = grammar.features.groups
    columns = grammar.columns
    for name, group in groups.items():
        groups[name] = columns.get(name, group)
        if groups[name].type.is_vector:
            fix = "give each number a group of its own, and join them in a `feature`"
            report.error("wrong-type", f"the group `{name}` cannot hold a vector", groups[name].span, fix)
        if name in grammar.givens or name in grammar.constants:
            report.error("duplicate", f"`{name}` is also a given or a constant", group.span, "rename the group")
