"""Prints lexicons as a grammar, with one layer of rules for each level and the highest first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrigram.diagnostics import counted
from attrigram.emit.layout import quote
from attrigram.inference.chunks.lexicon import Lexicon
from attrigram.inference.chunks.segmenting import Units
from attrigram.inference.naming import name_part, unused
from attrigram.learn.rounding import number

_COLUMN = 40


def level_name(level: int) -> str:
    return ("Symbol", "Word", "Phrase")[level] if level < 3 else f"Level{level}"


def grammar_text(lexicons: Sequence[Lexicon], goes_on: float, examples: int) -> str:
    top = len(lexicons)
    lines = [
        f"# Inferred from {counted(examples, 'sequence')} by `attrigram infer --method chunks --levels {top}`.",
        "# Each level lists its chunks, commonest first. Its alternative @new spells out any other.",
        "grammar chunks",
        "spelling loose",
        "",
        f"rule Sequence -> parts:{level_name(top)}*",
    ]
    names: dict[Units, str] = {}
    for level in range(top, 0, -1):
        # Only a chunk that the level above is written with needs a rule of its own.
        wanted, names = names, {}
        if level > 1:
            names = _rule_names([unit for chunk in lexicons[level - 1].known for unit in chunk], level - 1)
        lines += _layer(level, lexicons[level - 1], wanted, names)
    lines += _alphabet(lexicons[0])
    lines += ["", "shared {", f"  repeat Sequence.{level_name(top)}.parts: {_chance(goes_on)}"]
    lines += [f"  repeat {level_name(i + 1)}.new.parts: {_chance(lexicons[i].goes_on)}" for i in reversed(range(top))]
    return "\n".join([*lines, "}", ""])


def _layer(level: int, lexicon: Lexicon, wanted: dict[Units, str], below: dict[Units, str]) -> Iterator[str]:
    def body(chunk: Units) -> str:
        return " ".join(below[unit] if level > 1 else quote(unit) for unit in chunk)

    name = level_name(level)
    yield from ["", f"rule {name}"]
    yield from (_alternative(body(chunk), share) for chunk, share in lexicon.known.items())
    yield _alternative(f"parts:{level_name(level - 1)}+ @new", lexicon.new)
    if wanted:
        yield from ["", f"# What `{level_name(level + 1)}` is written with."]
        yield from (f'rule {rule} as "{name}" -> {body(chunk)}' for chunk, rule in wanted.items())


def _alphabet(words: Lexicon) -> Iterator[str]:
    """A new word is spelled like the other words, however often these are used."""
    counts = Counter(symbol for word in words.counts for symbol in word)
    total = counts.total() + 1
    yield from ["", "terminal unseen = else", "", f"rule {level_name(0)}"]
    for symbol in sorted(counts, key=lambda symbol: (-counts[symbol], symbol)):
        yield _alternative(quote(symbol), counts[symbol] / total)
    yield _alternative("unseen", 1 / total)


def _rule_names(chunks: Sequence[Units], level: int) -> dict[Units, str]:
    """Each is named after its spelling, as far as that makes a name."""
    taken: set[str] = set()
    stems = {chunk: f"{level_name(level)}_{name_part(_spelling(chunk, level))}" for chunk in sorted(set(chunks))}
    return {chunk: unused(stem, taken) for chunk, stem in stems.items()}


def _spelling(chunk: Units, level: int) -> str:
    parts = list(chunk) if level == 1 else [_spelling(unit, level - 1) for unit in chunk]
    return ("_" if level > 1 or max(map(len, parts)) > 1 else "").join(parts)


def _alternative(items: str, share: float) -> str:
    return f"  -> {items:<{_COLUMN}} [{number(share)}]"


def _chance(value: float) -> str:
    """With enough digits that it does not round to 1."""
    return number(value, min(value, 1 - value))
