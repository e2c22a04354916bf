"""Convert the text of an NLTK CFG or PCFG into an `.asg` grammar with the same parses and probabilities."""

import bisect
import itertools
import json
import keyword
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from pathlib import PurePath
from typing import NamedTuple

Place = tuple[int, int]
Problem = tuple[int, int, str, str]

_NAME = re.compile(r"[\w/][\w/^<>-]*")
_SPACE = re.compile(r"\s*")
_ITEM = re.compile(
    rf"""(?P<name>{_NAME.pattern})|(?P<symbol>"[^"]*"|'[^']*')|(?P<bar>\|)|(?P<probability>\[[^\]]*\])|(?P<other>\S)"""
)
_DECIMAL = re.compile(r"[\d.]+")
_RESERVED = frozenset([*keyword.kwlist, "where", "when", "by", "any", "inherited", "optional"])
_SUM_TOLERANCE = 0.01  # NLTK's own
_ROUNDING = Decimal("1e-12")  # a sum this close to 1 came from printing floats


class NltkError(Exception):
    """Every error in one file, each as (line, column, message, fix), counting from 1."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(f"{line}:{column}: {message}" for line, column, message, _ in self.problems)


def convert(text: str, grammar_name: str, path: str) -> str:
    """Return `.asg` text for the NLTK grammar `text`, read from `path`. One with any probability is a PCFG."""
    lines = text.removeprefix("\ufeff").split("\n")
    grammar = _read(lines)
    finishing = _finishing(grammar.rules)
    _check(grammar, finishing)
    header = [
        *_leading_comments(lines),
        _comment(f"Imported from the NLTK grammar {PurePath(path).name}."),
        f"grammar {_identifier(grammar_name)}",
    ]
    return "\n".join([*header, *_Writer(grammar, finishing).lines()]) + "\n"


class _Item(NamedTuple):
    text: str
    is_terminal: bool


_Body = tuple[_Item, ...]


@dataclass
class _Rule:
    place: Place
    # NLTK's chart holds a repeated production once, so alternatives are keys, with a probability for each mention.
    alternatives: dict[_Body, list[Decimal]] = field(default_factory=dict)


@dataclass
class _Grammar:
    start: str = ""
    start_place: Place = (1, 1)
    rules: dict[str, _Rule] = field(default_factory=dict)
    is_probabilistic: bool = False
    problems: list[Problem] = field(default_factory=list)
    # Names with a line that could not be read. Their sums mean nothing, and would only add false errors.
    damaged: set[str] = field(default_factory=set)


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


def _statements(lines: list[str]) -> Iterator[_Statement]:
    texts: list[str] = []
    pieces: list[tuple[int, Place]] = []
    offset = 0
    for number, line in enumerate([*lines, ""], 1):  # the extra line ends a continuation at the end of the file
        text = line.strip()
        if not texts and (text in ("", "\\") or text.startswith("#")):
            continue
        pieces.append((offset, (number, len(line) - len(line.lstrip()) + 1)))
        if text.endswith("\\"):
            texts.append(text[:-1].rstrip() + " ")
            offset += len(texts[-1])
        else:
            yield _Statement("".join([*texts, text]).rstrip(), pieces)
            texts, pieces, offset = [], [], 0


def _read(lines: list[str]) -> _Grammar:
    grammar = _Grammar()
    for statement in _statements(lines):
        read = _read_directive if statement.text.startswith("%") else _read_rule
        read(statement, grammar)
    if not grammar.start and grammar.rules:
        grammar.start, first = next(iter(grammar.rules.items()))
        grammar.start_place = first.place
    return grammar


def _read_directive(statement: _Statement, grammar: _Grammar) -> None:
    words = statement.text[1:].split()
    if words[:1] != ["start"]:
        grammar.problems.append(statement.problem(0, "unknown directive", "the only directive is `%start NAME`"))
    elif len(words) != 2 or not _NAME.fullmatch(words[1]):
        grammar.problems.append(statement.problem(0, "`%start` takes one nonterminal", "write it as in `%start S`"))
    else:
        grammar.start = words[1]
        grammar.start_place = statement.place(len(statement.text) - len(words[1]))


def _read_rule(statement: _Statement, grammar: _Grammar) -> None:
    head = _NAME.match(statement.text)
    if not head:
        fix = "a rule reads `NAME -> ...`; to continue the line before, end that line with `\\`"
        grammar.problems.append(statement.problem(0, f"expected a nonterminal, found `{statement.text[0]}`", fix))
        return
    name = head.group()
    arrow = statement.skip_space(head.end())
    if not statement.text.startswith("->", arrow):
        fix = "a rule reads `NAME -> ...`"
        if "->" in name:
            fix = "put a space before `->`: NLTK allows `-` and `>` in names"
        elif statement.text.startswith("[", arrow):
            fix = "feature grammars cannot be imported; give each combination of features its own nonterminal"
        grammar.problems.append(statement.problem(arrow, f"expected `->` after `{name}`", fix))
        grammar.damaged.add(name.partition("->")[0])
        return
    rule = grammar.rules.setdefault(name, _Rule(statement.place(0)))
    problems_before = len(grammar.problems)
    for body, probability in _read_alternatives(statement, arrow + 2, grammar):
        rule.alternatives.setdefault(body, []).append(probability)
    if len(grammar.problems) > problems_before:
        grammar.damaged.add(name)


def _read_alternatives(statement: _Statement, offset: int, grammar: _Grammar) -> Iterator[tuple[_Body, Decimal]]:
    items: list[_Item] = []
    probability = Decimal(0)  # what NLTK gives an alternative of a PCFG that states none
    for match in _ITEM.finditer(statement.text, offset):
        text = match.group()
        if match.lastgroup == "name":
            items.append(_Item(text, is_terminal=False))
        elif match.lastgroup == "symbol":
            items.append(_Item(text[1:-1], is_terminal=True))
        elif match.lastgroup == "bar":
            yield tuple(items), probability
            items, probability = [], Decimal(0)
        elif match.lastgroup == "other":
            grammar.problems.append(statement.problem(match.start(), *_explain_stray(text)))
            return  # the rest of the line would only repeat this error
        elif (value := _probability(text[1:-1])) is not None:
            probability, grammar.is_probabilistic = value, True
        else:
            fix = "write a plain decimal from 0 to 1, as in `[0.25]`"
            grammar.problems.append(statement.problem(match.start(), f"`{text}` is not a probability", fix))
    yield tuple(items), probability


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


def _finishing(rules: dict[str, _Rule]) -> set[str]:
    """Find the nonterminals that derive some string, visiting each item once."""
    heads: list[str] = []
    missing: list[int] = []
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    for name, rule in rules.items():
        for body in rule.alternatives:
            needs = {item.text for item in body if not item.is_terminal}
            for need in needs:
                waiting[need].append(len(heads))
            heads.append(name)
            missing.append(len(needs))
    ready = [name for name, count in zip(heads, missing) if count == 0]
    finishing: set[str] = set()
    while ready:
        name = ready.pop()
        finishing.add(name)
        for index in waiting.pop(name, ()):
            missing[index] -= 1
            if missing[index] == 0:
                ready.append(heads[index])
    return finishing


def _check(grammar: _Grammar, finishing: set[str]) -> None:
    problems = list(grammar.problems)
    start = grammar.start
    if not problems and start not in finishing:  # a line that could not be read may hold what is missing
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
        raise NltkError(sorted(problems))


class _Writer:
    """Prints the rules that can finish, and a comment for whatever differs from the source."""

    def __init__(self, grammar: _Grammar, finishing: set[str]) -> None:
        self.grammar = grammar
        self.finishing = finishing
        self.identifiers = _identifiers([name for name in grammar.rules if name in finishing])
        self.unused_symbol = _unused_symbol(grammar.rules.values())

    def lines(self) -> Iterator[str]:
        for name in dict.fromkeys([self.grammar.start, *self.grammar.rules]):
            yield ""
            if name in self.finishing:
                yield from self._rule(name)
            else:
                yield f"# Left out, as it derives no string: {name}"

    def _rule(self, name: str) -> Iterator[str]:
        identifier = self.identifiers[name]
        yield f"rule {name}" if identifier == name else f"rule {identifier} as {_quote(name)}"
        kept = Decimal(0)
        for body, mentions in self.grammar.rules[name].alternatives.items():
            dead = next((item.text for item in body if not item.is_terminal and item.text not in self.finishing), None)
            if dead is not None:
                reason = "derives no string" if dead in self.grammar.rules else "has no rule"
                yield f"  # Left out, as {dead} {reason}: {self._body(body)}"
                continue
            probability = sum(mentions, Decimal(0))
            kept += probability
            weight = f" [{probability:f}]" if self.grammar.is_probabilistic else ""
            note = f"  # merges {len(mentions)} identical productions" if len(mentions) > 1 else ""
            yield f"  -> {self._body(body)}{weight}{note}"
        if not self.grammar.is_probabilistic:
            return
        # NLTK uses the numbers as written, whereas attrigram would scale them up to a sum of 1.
        if kept < 1 - _ROUNDING:
            yield f"  -> {_quote(self.unused_symbol)} [{1 - kept:f}]  # never occurs; keeps the others exact"
        elif kept > 1 + _ROUNDING:
            yield f"  # These add up to {kept:f}. NLTK uses them as written; attrigram scales them down to 1."

    def _body(self, body: _Body) -> str:
        items = (_quote(item.text) if item.is_terminal else self.identifiers.get(item.text, item.text) for item in body)
        return " ".join(items) or "()"


def _identifiers(names: list[str]) -> dict[str, str]:
    """Give each name its own identifier. A name that already is one keeps it."""
    identifiers = {name: _identifier(name) for name in names}
    taken = {name for name in names if identifiers[name] == name}
    suffixes: defaultdict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for name in names:
        candidate = stem = identifiers[name]
        if stem != name:
            while candidate in taken:
                candidate = f"{stem.rstrip('_')}_{next(suffixes[stem])}"
            identifiers[name] = candidate
            taken.add(candidate)
    return identifiers


def _identifier(name: str) -> str:
    # Python reads identifiers in NFKC, so two spellings with one normal form would be one name in the module.
    normal = unicodedata.normalize("NFKC", name)
    if not normal.isidentifier():
        normal = "".join(character if f"_{character}".isidentifier() else "_" for character in normal)
    if not normal.isidentifier():
        normal = f"N{normal}"
    return f"{normal}_" if normal in _RESERVED else unicodedata.normalize("NFKC", normal)


def _unused_symbol(rules: Iterable[_Rule]) -> str:
    """Pick a single character: a longer symbol would stop input such as "aab" from being split into characters."""
    used = {item.text for rule in rules for body in rule.alternatives for item in body if item.is_terminal}
    return next(symbol for symbol in map(chr, itertools.count(ord("∅"))) if symbol not in used)


def _leading_comments(lines: list[str]) -> list[str]:
    """Keep the comments above the first statement, where licences and credit stand."""
    block = itertools.takewhile(lambda line: not line or line.startswith("#"), map(str.strip, lines))
    text = "\n".join(" ".join(line.splitlines()) for line in block).strip()
    return [text, ""] if text else []


def _comment(text: str) -> str:
    return "# " + " ".join(text.splitlines())


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
