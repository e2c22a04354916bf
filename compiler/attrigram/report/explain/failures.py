"""How far a grammar got with a pattern that it does not derive."""

import re
from dataclasses import dataclass
from typing import Any

from attrigram.report.loaded import Member
from attrigram_templates.runtime.forest import _Forest
from attrigram_templates.runtime.grammar import _Grammar
from attrigram_templates.runtime.values import _Refusal

_STUCK = re.compile(r"token (\d+): (.*)", re.DOTALL)
_MOST_ROTATED_TOKENS = 300


@dataclass
class Failure:
    member: Member
    pattern: Any
    message: str
    read: int | None = None
    """How many tokens begin some string of the grammar."""
    start: int = 0
    """The first of those tokens. On a closed curve, the one from which it gets furthest."""

    @property
    def symbols(self) -> list[Any]:
        return [*self.pattern[0][self.start :], *self.pattern[0][: self.start]]


def failure_of(member: Member, pattern: Any, status: str, message: str) -> Failure:
    found = Failure(member, pattern, message)
    if stuck := _STUCK.match(message):
        found.read = int(stuck[1]) - 1
    elif status == "no_parse":
        _try_unchanged(found)
    return found


def _try_unchanged(found: Failure) -> None:
    """With edits or rotations a module blames no token, so the bare rules are run on the tokens as they are."""
    grammar, size = found.member.grammar, len(found.pattern[0])
    terminals: dict[str, Any] = {name: (matched, {}) for name, (matched, _) in grammar.terminals.items()}
    rules: dict[str, Any] = {
        name: (" ".join(production.symbols), {}) for name, production in grammar.productions.items()
    }
    bare, tries = _Forest(_Grammar({"": {}}, terminals=terminals, rules=rules, sites={})), []
    is_rotated = getattr(grammar, "is_cyclic", False) and 0 < size <= _MOST_ROTATED_TOKENS
    for start in range(size if is_rotated else 1):
        try:
            bare.derive((Failure(found.member, found.pattern, "", start=start).symbols, {}), None)
        except _Refusal as refusal:
            if stuck := _STUCK.match(refusal.args[1]):
                tries.append((int(stuck[1]) - 1, start, stuck[2]))
    if tries:
        read, found.start, cause = max(tries, key=lambda each: each[0])
        token = (found.start + read) % size if read < size else size
        way = f"from token {found.start + 1}" if is_rotated else "as it is"
        found.read, found.message = read, f"{found.message}; read {way}, it stops at token {token + 1}: {cause}"
