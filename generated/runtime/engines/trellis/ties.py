# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The order among paths of an automaton that weigh the same. It is that of their trees, and is found from the right."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...core.decision import TIE
from ...core.grammar import Grammar
from ...core.steps import mark_of

PathSteps = list[tuple[str, Sequence[str]]]  # for each edge, the step that its `.` stands for, and its marks
_Spot = tuple[int, int]  # a place in the pattern, and a node
Way = tuple[str, Sequence[str], _Spot]  # an edge, and where it leads
_OpenNodes = Sequence[tuple[int, int]]  # where each ends and the rank of its alternative, outermost first


class Choice(NamedTuple):
    """The best way to finish from a state. `option` is its first edge: log, step, marks and what follows."""

    log: float
    open_nodes: _OpenNodes
    option: tuple[float, str, Sequence[str], Choice] | None

    def path(self) -> PathSteps:
        path = []
        choice = self
        while choice.option:
            _, step, marks, choice = choice.option
            path.append((step, marks))
        return path


_Option = tuple[float, str, Sequence[str], Choice]
FINISHED = Choice(0.0, (), None)


class Ties:
    def __init__(self, grammar: Grammar) -> None:
        self.steps = grammar.steps
        self.ranks = {name: rank for rank, name in enumerate(grammar.productions)}

    def first(self, node: int, onward: Callable[[int, int], list[Way]]) -> PathSteps:
        """The first of the best paths from a node; empty if one stops short. `onward` gives the best ways on."""
        path: PathSteps = []
        start = 0, node
        while len(ways := onward(*start)) == 1 and ways[0][0] != "$":
            step, marks, start = ways[0]
            path.append((step, marks))
        chosen: dict[_Spot, Choice] = {}
        todo: list[tuple[_Spot, list[Way]]] = [(start, [])]
        while todo:
            spot, ways = todo.pop()
            if ways:
                options = [(0.0, step, marks, chosen.get(after, FINISHED)) for step, marks, after in ways]
                chosen[spot] = self.choose(options, spot[0])
            elif spot not in chosen:
                ways = onward(*spot)
                if not ways:
                    return []
                todo.append((spot, ways))
                todo += [(after, []) for step, _, after in ways if step != "$"]
        return path + chosen[start].path()

    def choose(self, options: list[_Option], place: int) -> Choice:
        """The heaviest of the ways to leave a state before the token at `place`."""
        if len(options) == 1:
            return Choice(options[0][0] + options[0][3].log, self.order(options[0], place)[0], options[0])
        totals = [log + following.log for log, _, _, following in options]
        top = max(totals)
        tied = [option for option, total in zip(options, totals) if total >= top - TIE]
        (open_nodes, _), i = min([(self.order(option, place), i) for i, option in enumerate(tied)])
        return Choice(top, open_nodes, tied[i])

    def order(self, option: _Option, before: int) -> tuple[_OpenNodes, _OpenNodes]:
        """Ties go to the option whose open nodes end first, outermost first, and then to its own earlier choices."""
        _, step, marks, following = option
        nodes = list(following.open_nodes)
        begun = []
        place = before if "." not in marks or self.steps[step].edit == "delete" else before + 1
        for text in reversed(marks):
            kind, alternative, is_in_loop = mark_of(text)
            if kind == "token":
                place = before
            elif kind == "begin":
                begun.append(nodes.pop())
            elif kind == "open":
                del nodes[-2]
            elif kind == "defer":
                nodes.append((nodes[-1][0], self.ranks[alternative]))
            elif not is_in_loop:
                nodes.append((place, self.ranks.get(alternative, 0)))
        return nodes, begun[::-1]
