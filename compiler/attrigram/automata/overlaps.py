"""Which regular expressions can match one symbol together, by the product of their automata.

An automaton here accepts at least what its expression does: it ignores look-arounds and anchors, and lumps rare
characters together. So expressions that are found apart are apart, which is what a deterministic engine relies on.
"""

import re
import string
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from importlib import import_module
from itertools import combinations
from typing import Any

MAX_OVERLAPS = 500
"""Sets of expressions that may match together."""
_MOST_COPIES = 12
_MOST_STATES = 2000
_MOST_PAIRS = 100_000
_NEAR = 0x180
# A digit, a letter, a space and a mark stand for all the other characters. The first ones make readable examples.
_FAR = "\u0663\u4e2d\u2003\u2020"
_LETTERS = "".join(dict.fromkeys(string.ascii_letters + string.printable + "".join(map(chr, range(_NEAR))))) + _FAR
_BITS = {letter: 1 << i for i, letter in enumerate(_LETTERS)}
_EVERY_LETTER = 2 ** len(_LETTERS) - 1
_Node = tuple[object, Any]
"""Of the tree that Python's `re` parses: an operation, and its arguments."""


class _Nfa:
    """Thompson's construction. State 0 is the start, and an edge has the bits of the letters that it reads."""

    def __init__(self, expression: re.Pattern[str]) -> None:
        self.edges: list[list[tuple[int, int]]] = [[]]
        self.free: list[list[int]] = [[]]
        self.parser = import_module("re._parser")
        self.last = self._sequence(self.parser.parse(expression.pattern), 0, expression.flags)

    def _state(self, *sources: int) -> int:
        self.edges.append([])
        self.free.append([])
        for source in sources:
            self.free[source].append(len(self.free) - 1)
        return len(self.free) - 1

    def _sequence(self, nodes: Iterable[_Node], state: int, flags: int) -> int:
        for node in nodes:
            state = self._node(node, state, flags)
        return state

    def _node(self, node: _Node, state: int, flags: int) -> int:
        operation = str(node[0]) if len(self.free) < _MOST_STATES else ""
        arguments = node[1]
        if operation in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            target = self._state()
            self.edges[state].append((self._letters(node, flags), target))
            return target
        if operation in ("AT", "ASSERT", "ASSERT_NOT"):
            return state
        if operation == "SUBPATTERN":
            kept = flags & ~(re.ASCII | re.UNICODE) if arguments[1] & (re.ASCII | re.UNICODE) else flags
            return self._sequence(arguments[3], state, (kept | arguments[1]) & ~arguments[2])
        if operation == "ATOMIC_GROUP":
            return self._sequence(arguments, state, flags)
        if operation == "BRANCH":
            return self._state(*[self._sequence(branch, self._state(state), flags) for branch in arguments[1]])
        if operation.endswith("_REPEAT"):
            return self._repeat(*arguments, state=state, flags=flags)
        anything = self._state(state)
        self.edges[anything].append((_EVERY_LETTER, anything))
        return self._state(anything)

    def _repeat(self, least: int, most: int, body: Iterable[_Node], *, state: int, flags: int) -> int:
        for _ in range(min(least, _MOST_COPIES)):
            state = self._sequence(body, state, flags)
        if most > _MOST_COPIES:
            loop = self._state(state)
            self.free[self._sequence(body, self._state(loop), flags)].append(loop)
            return self._state(loop)
        for _ in range(most - least):
            state = self._state(state, self._sequence(body, self._state(state), flags))
        return state

    def _letters(self, node: _Node, flags: int) -> int:
        """`re` itself says which of the letters a node reads."""
        one = import_module("re._compiler").compile(self.parser.SubPattern(self.parser.State(), [node]), flags)
        bits = sum(map(_BITS.__getitem__, one.findall(_LETTERS)))
        items = node[1] if str(node[0]) == "IN" else [node]
        points = [value[1] if str(kind) == "RANGE" else value for kind, value in items if str(kind) != "CATEGORY"]
        highest = max(filter(None, points), default=0)
        if highest >= (128 if flags & re.IGNORECASE else _NEAR):
            bits |= sum(map(_BITS.__getitem__, _FAR))
        if one.match("\u212a"):  # without case, `k` is also the Kelvin sign
            bits |= _BITS[_FAR[1]]
        return bits


_automaton = lru_cache(256)(_Nfa)


@lru_cache(4096)
def common_symbol(first: re.Pattern[str], second: re.Pattern[str]) -> str | None:
    """A short symbol that both may match. None if there is none."""
    left = _automaton(first)
    right = _automaton(second)
    paths = {(0, 0): ""}
    queue = [(0, 0)]
    for here, there in queue:
        path = paths[here, there]
        if (here, there) == (left.last, right.last) or len(queue) > _MOST_PAIRS:
            return path
        steps = [((target, there), "") for target in left.free[here]]
        steps += [((here, target), "") for target in right.free[there]]
        for letters, target in left.edges[here]:
            for others, other in right.edges[there]:
                both = letters & others
                steps += [((target, other), _LETTERS[(both & -both).bit_length() - 1])] if both else []
        for pair, letter in steps:
            if pair not in paths:
                paths[pair] = path + letter
                queue.append(pair)
    return None


def overlaps(expressions: Mapping[str, re.Pattern[str]]) -> list[tuple[str, ...]] | None:
    """Each set of two or more that may all match one symbol, in order. None if there are too many."""
    pairs = {
        (a, b) for a, b in combinations(expressions, 2) if common_symbol(expressions[a], expressions[b]) is not None
    }
    found: list[tuple[str, ...]] = [(name,) for name in expressions]
    for names in found:
        found += [(*names, name) for name in expressions if all((each, name) in pairs for each in names)]
        if len(found) > len(expressions) + MAX_OVERLAPS:
            return None
    return found[len(expressions) :]


def examples(expressions: Sequence[re.Pattern[str]]) -> list[str]:
    """Symbols that one of the expressions matches, or two."""
    pairs = [*zip(expressions, expressions), *combinations(expressions, 2)]
    found = ((common_symbol(first, second), first) for first, second in pairs)
    return list(dict.fromkeys(symbol for symbol, first in found if symbol and first.fullmatch(symbol)))
