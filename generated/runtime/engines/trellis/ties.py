# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The order among paths of an automaton that weigh the same. It is that of their trees, and is found from the right."""

from collections.abc import Callable, Sequence
from typing import Any

from ...core.grammar import Grammar

# A way to leave a state: its log weight, the step that its `.` stands for, its marks, and what follows it.
Option = tuple[float, str, Sequence[str], Any]
FINISHED = (0.0, (), None)


class Ties:
    def __init__(self, grammar: Grammar) -> None:
        self.ranks = {name: rank for rank, name in enumerate(grammar.productions)}

    def first(self, start: Any, onward: Callable[..., list[Any]]) -> list[tuple[str, Sequence[str]]]:
        """The first of the best paths; empty if one of them stops short.

        A point is a place in the pattern and a node. `onward` gives the best ways from one: step, marks and next point.
        """
        path: list[tuple[str, Sequence[str]]] = []
        while len(ways := onward(*start)) == 1 and ways[0][0] != "$":
            read, marks, start = ways[0]
            path.append((read, marks))
        chosen: dict[Any, Any] = {}
        todo: list[tuple[Any, Any]] = [(start, None)]
        while todo:
            point, ways = todo.pop()
            if ways:
                options = [(0.0, read, marks, chosen.get(after, FINISHED)) for read, marks, after in ways]
                chosen[point] = self.choose(options, point[0], point[0] + 1)
            elif point not in chosen:
                if not (ways := onward(*point)):
                    return []
                todo += [(point, ways), *[(after, None) for read, _, after in ways if read != "$"]]
        return path + unlinked(chosen[start])

    def choose(self, options: list[Option], before: int, after: int) -> Any:
        """The heaviest option, with the ends and ranks of the nodes that are open at its state."""
        if len(options) == 1:
            return options[0][0] + options[0][3][0], self._order(options[0], before, after)[0], options[0]
        totals = [option[0] + option[3][0] for option in options]
        top = max(totals)
        tied = [option for option, total in zip(options, totals) if total >= top - 1e-9]
        (open_nodes, _), i = min((self._order(option, before, after), i) for i, option in enumerate(tied))
        return top, open_nodes, tied[i]

    def _order(self, option: Option, before: int, after: int) -> tuple[Any, Any]:
        """Ties go to the option whose open nodes end first, outermost first, and then to its own earlier choices."""
        _, read, marks, following = option
        nodes, begun, place = list(following[1]), [], before if read == "$" or read.startswith("delete ") else after
        for mark in reversed(marks):
            if mark == ".":
                place = before
            elif mark == "(":
                begun.append(nodes.pop())
            elif mark == "[":
                del nodes[-2]
            elif mark[-1] == ">":
                nodes.append((nodes[-1][0], self.ranks[mark[:-1]]))
            elif mark[-6:-4] not in ("*.", "+."):
                nodes.append((place, self.ranks.get(mark, 0)))
        return nodes, begun[::-1]


def unlinked(choice: Any) -> list[tuple[str, Sequence[str]]]:
    """The path that a choice begins."""
    path = []
    while choice and choice[2]:
        _, read, marks, choice = choice[2]
        path.append((read, marks))
    return path
