"""Reads the text of an NLTK CFG or PCFG, as `fromstring` takes it or as `print` gives it, and finds its errors."""

import ast
import bisect
import itertools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from attrigram import graphs
from attrigram.diagnostics import MAX_DIAGNOSTICS

Place = tuple[int, int]
Problem = tuple[int, int, str, str]

_NAME = re.compile(r"[\w/][\w/^<>-]*")
_SPACE = re.compile(r"\s*")
_ITEM = re.compile(
    rf"""(?P<name>{_NAME.pattern})|(?P<symbol>"[^"]*"|'[^']*')|(?P<bar>\|)|(?P<probability>\[[^\]]*\])|(?P<other>\S)"""
)
_DECIMAL = re.compile(r"[\d.]+(?:[eE][+-]?\d{1,3})?")
# NLTK prints any nonterminal bare, such as `PRP$`, `''` or `S|<VP-PP>`, and a terminal as Python does.
_PRINTED_HEADER = re.compile(r"Grammar with \d+ productions? \(start state = (\S+)\)")
_PRINTED_NAME = re.compile(r"""(?!->|\|(?!\S))(?:''|[^\s'"\[%])[^\s\[]*(?!\S)""")
_PRINTED_SYMBOL = re.compile(r"""(?P<symbol>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")
_POUND_RULE = re.compile(r"""# -> (['"])[^'"\s]+\1(?: \[\S+\])?""")
_FEWEST_FOR_FLOOD = 5
_SUM_TOLERANCE = 0.01  # NLTK's own


class NltkError(Exception):
    """Every error in one file, each as (line, column, message, fix), counting from 1."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(f"{line}:{column}: {message}" for line, column, message, _ in self.problems)


class Item(NamedTuple):
    text: str
    is_terminal: bool


Body = tuple[Item, ...]


@dataclass
class Rule:
    place: Place
    # NLTK's chart holds a repeated production once, so alternatives are keys, with a probability for each mention.
    alternatives: dict[Body, list[Decimal]] = field(default_factory=dict)


@dataclass
class Grammar:
    start: str = ""
    start_place: Place = (1, 1)
    rules: dict[str, Rule] = field(default_factory=dict)
    is_probabilistic: bool = False
    problems: list[Problem] = field(default_factory=list)
    has_header: bool = False
    # Nonterminals with a rule, whose names only the printed form has.
    printed_names: set[str] = field(default_factory=set)
    # Names with a line that could not be read. Their sums mean nothing, and would only add false errors.
    damaged: set[str] = field(default_factory=set)
    # The nonterminals that derive some string.
    finishing: set[str] = field(default_factory=set)


@dataclass
class _Statement:
    """Lines joined by backslashes, and the offset and place in the file at which each piece begins."""

    text: str
    pieces: list[tuple[int, Place]]

    def place(self, offset: int) -> Place:
        index = bisect.bisect_right(self.pieces, offset, key=lambda piece: piece[0]) - 1
        start, (line, column) = self.pieces[index]
        return line, column + offset - start

    def skip_space(self, offset: int) -> int:
        space = _SPACE.match(self.text, offset)
        return space.end() if space else offset

    def problem(self, offset: int, message: str, fix: str) -> Problem:
        return (*self.place(offset), message, fix)


def is_comment(line: str) -> bool:
    """`#` is also a tag of the Penn Treebank."""
    return line.startswith("#") and not _POUND_RULE.fullmatch(line)


def _statements(lines: list[str]) -> Iterator[_Statement]:
    texts: list[str] = []
    pieces: list[tuple[int, Place]] = []
    offset = 0
    for number, line in enumerate([*lines, ""], 1):  # the extra line ends a continuation at the end of the file
        text = line.strip()
        if not texts and (text in ("", "\\") or is_comment(text)):
            continue
        pieces.append((offset, (number, len(line) - len(line.lstrip()) + 1)))
        if text.endswith("\\"):
            texts.append(text[:-1].rstrip() + " ")
            offset += len(texts[-1])
        else:
            yield _Statement("".join([*texts, text]).rstrip(), pieces)
            texts, pieces, offset = [], [], 0


def read(lines: list[str]) -> Grammar:
    """Raises `NltkError`."""
    grammar = Grammar()
    statements = list(_statements(lines))
    if statements and (header := _PRINTED_HEADER.fullmatch(statements[0].text)):
        grammar.has_header = True
        grammar.start = header[1]
        grammar.start_place = statements.pop(0).place(header.start(1))
    for statement in statements:
        words = statement.text.split(maxsplit=2)
        if words[1:2] == ["->"] and _PRINTED_NAME.fullmatch(words[0]) and not _NAME.fullmatch(words[0]):
            grammar.printed_names.add(words[0])
    for statement in statements:
        reader = _read_directive if statement.text.startswith("%") else _read_rule
        reader(statement, grammar)
    _refuse_other_kind(grammar, len(statements))
    if not grammar.start and grammar.rules:
        grammar.start, first = next(iter(grammar.rules.items()))
        grammar.start_place = first.place
    grammar.finishing = _finishing(grammar.rules)
    _check(grammar)
    return grammar


def _refuse_other_kind(grammar: Grammar, statements: int) -> None:
    """Where hardly a line can be read, the first error says all."""
    faulty = len({line for line, *_ in grammar.problems})
    if (faulty > 1 and not grammar.rules) or faulty > max(statements / 2, _FEWEST_FOR_FLOOD):
        line, column, message, fix = min(grammar.problems)
        summary = f"this is not an NLTK CFG or PCFG, as {faulty:,} of its lines are no rules. Here: {message}"
        raise NltkError([(line, column, summary, fix)])


def _printed_name(text: str, offset: int, grammar: Grammar) -> str | None:
    """Below NLTK's header, any bare word is a nonterminal. Elsewhere an odd one must have a rule."""
    word = _PRINTED_NAME.match(text, offset) if grammar.has_header or grammar.printed_names else None
    return word[0] if word and (word[0] in grammar.printed_names or grammar.has_header) else None


def _read_directive(statement: _Statement, grammar: Grammar) -> None:
    words = statement.text[1:].split()
    if words[:1] != ["start"]:
        grammar.problems.append(statement.problem(0, "unknown directive", "the only directive is `%start NAME`"))
    elif len(words) != 2 or not (_NAME.fullmatch(words[1]) or words[1] in grammar.printed_names):
        grammar.problems.append(statement.problem(0, "`%start` takes one nonterminal", "write it as in `%start S`"))
    else:
        grammar.start = words[1]
        grammar.start_place = statement.place(len(statement.text) - len(words[1]))


def _read_rule(statement: _Statement, grammar: Grammar) -> None:
    head = _NAME.match(statement.text)
    name = _printed_name(statement.text, 0, grammar) or (head[0] if head else "")
    if not name:
        fix = "a rule reads `NAME -> ...`; to continue the line before, end that line with `\\`"
        grammar.problems.append(statement.problem(0, f"expected a nonterminal, found `{statement.text[0]}`", fix))
        return
    arrow = statement.skip_space(len(name))
    if not statement.text.startswith("->", arrow):
        fix = "a rule reads `NAME -> ...`"
        if "->" in name:
            fix = "put a space before `->`: NLTK allows `-` and `>` in names"
        elif statement.text.startswith("[", arrow):
            fix = "feature grammars cannot be imported; give each combination of features its own nonterminal"
        grammar.problems.append(statement.problem(arrow, f"expected `->` after `{name}`", fix))
        grammar.damaged.add(name.partition("->")[0])
        return
    rule = grammar.rules.setdefault(name, Rule(statement.place(0)))
    problems_before = len(grammar.problems)
    for body, probability in _read_alternatives(statement, arrow + 2, grammar):
        rule.alternatives.setdefault(body, []).append(probability)
    if len(grammar.problems) > problems_before:
        grammar.damaged.add(name)


def _read_alternatives(statement: _Statement, offset: int, grammar: Grammar) -> Iterator[tuple[Body, Decimal]]:
    items: list[Item] = []
    probability = Decimal(0)  # what NLTK gives an alternative of a PCFG that states none
    for kind, text, start in _items(statement, offset, grammar):
        if kind == "name":
            items.append(Item(text, is_terminal=False))
        elif kind == "symbol":
            items.append(Item(text, is_terminal=True))
        elif kind == "bar":
            yield tuple(items), probability
            items, probability = [], Decimal(0)
        elif kind == "other":
            grammar.problems.append(statement.problem(start, *_explain_stray(text)))
            return  # the rest of the line would only repeat this error
        elif (value := _probability(text[1:-1])) is not None:
            probability, grammar.is_probabilistic = value, True
        else:
            fix = "write a number from 0 to 1, as in `[0.25]`"
            grammar.problems.append(statement.problem(start, f"`{text}` is not a probability", fix))
    yield tuple(items), probability


def _items(statement: _Statement, offset: int, grammar: Grammar) -> Iterator[tuple[str, str, int]]:
    """The kind, text and offset of each item of a right side. A terminal comes without its quotes."""
    is_printed = grammar.has_header or bool(grammar.printed_names)
    while match := _ITEM.search(statement.text, offset):
        start = match.start()
        if name := _printed_name(statement.text, start, grammar):
            yield "name", name, start
            offset = start + len(name)
        elif is_printed and (quoted := _PRINTED_SYMBOL.match(statement.text, start)):
            yield "symbol", _unescaped(quoted[0]), start
            offset = quoted.end()
        else:
            yield str(match.lastgroup), match[0][1:-1] if match.lastgroup == "symbol" else match[0], start
            offset = match.end()


def _unescaped(quoted: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(quoted)) if "\\" in quoted else quoted[1:-1]
    except (SyntaxError, ValueError):
        return quoted[1:-1]


def _probability(text: str) -> Decimal | None:
    if not _DECIMAL.fullmatch(text):
        return None
    try:
        value = Decimal(text)
    except InvalidOperation:
        return None
    return value if value <= 1 else None


def _explain_stray(character: str) -> tuple[str, str]:
    if character in "'\"":
        return "this terminal has no closing quote", f"end it with {character}"
    if character == "[":
        return "this probability has no closing bracket", "end it with `]`"
    if character == "#":
        return "a comment cannot follow a rule or interrupt one", "move it to a line of its own, between rules"
    return f"unexpected `{character}`", "put a terminal in quotes; a nonterminal has letters, digits and `_/^<>-`"


def _finishing(rules: dict[str, Rule]) -> set[str]:
    bodies = [(name, body) for name, rule in rules.items() for body in rule.alternatives]
    return set(graphs.derivable([(name, [i.text for i in body if not i.is_terminal]) for name, body in bodies]))


def _check(grammar: Grammar) -> None:
    problems = list(grammar.problems)
    start = grammar.start
    if not problems and start not in grammar.finishing:  # a line that was not read may hold what is missing
        if not grammar.rules:
            message, fix = "the file has no rules", "write one a line, as in `S -> NP VP`"
        elif start not in grammar.rules:
            message, fix = f"the start symbol `{start}` has no rule", "give it one, or correct the `%start` line"
        else:
            message = f"the start symbol `{start}` derives no string"
            fix = "put terminals in quotes, and give every recursive rule an alternative that ends"
        problems.append((*grammar.start_place, message, fix))
    if grammar.is_probabilistic:
        for name, rule in grammar.rules.items():
            total = 0.0  # added up in floats, as NLTK does, so that both accept the same borderline sums
            for probability in itertools.chain.from_iterable(rule.alternatives.values()):
                total += float(probability)
            if name not in grammar.damaged and not 1 - _SUM_TOLERANCE < total < 1 + _SUM_TOLERANCE:
                message = f"the probabilities of `{name}` add up to {total:.10g}, not 1"
                problems.append((*rule.place, message, "an alternative without a `[probability]` counts as 0"))
    if problems:
        raise NltkError(sorted(problems)[:MAX_DIAGNOSTICS])
