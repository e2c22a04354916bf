"""The noisy channel: every way to align tokens with terminals, and what each step weighs."""

from typing import NamedTuple


class Step(NamedTuple):
    edit: str  # "keep", "insert", "delete" or "substitute"
    position: int  # of the token, or of the next one for a deletion; past the end once a rotation has wrapped


def alignments(position, end, edits, terminals):
    """Every list of steps over these tokens with at most this many edits and terminals."""
    if position == end:
        yield []
    for edit in ("keep", "substitute", "insert", "delete"):
        left = position + (edit != "delete"), end, edits - (edit != "keep"), terminals - (edit != "insert")
        if left[0] <= end and left[2] >= 0 and left[3] >= 0:
            for rest in alignments(*left):
                yield [Step(edit, position), *rest]


def insertion_weight(grammar, errors, symbol):
    return errors.inserts.get(symbol, errors.rates.get("insert", 0) / max(1, len(grammar.alphabet)))


def closing_weight(grammar, errors):
    return 1 - sum(insertion_weight(grammar, errors, symbol) for symbol in grammar.alphabet or [None])


def terminal_weight(grammar, errors, terminal, edit, symbol):
    others = [other for other in grammar.alphabet if not grammar.matches(terminal, other)]
    share = errors.rates.get("substitute", 0) / len(others) if others else 0
    deleted = errors.deletes.get(terminal.name, errors.rates.get("delete", 0))
    if edit == "delete":
        return deleted
    if edit == "substitute":
        return errors.substitutes.get((terminal.name, symbol), share)
    return 1 - deleted - sum(errors.substitutes.get((terminal.name, other), share) for other in others)
