"""Names for what the author left unnamed: alternatives, groups and repeats.

A name comes from the part's own content, as `payment` from `Event -> e:payment`, and never from its place. Each part
has a few spellings, from short to exact, and goes by the first that no sibling has too. So after an edit, a name
means the same part, or none, or several; and the last two are errors where it is used.
"""

import hashlib
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from attrigram.syntax.reader import RESERVED
from attrigram.syntax.tree import NumberList, Syntax

Spellings = tuple[str, ...]

_LONGEST = 32
_UNICODE = unicodedata.ucd_3_2_0  # the one table that every version of Python has
_IN_WORDS = ("Lu", "Ll", "Lt", "Lo", "Mn", "Mc", "Nd")
_REPEATS = {"?": "opt", "*": "star", "+": "plus", "{}": "times"}
_MARK_NAMES = (
    "space bang quote hash dollar percent amp apostrophe lparen rparen star plus comma minus dot slash colon semicolon "
    "less equals greater question at lbracket backslash rbracket caret underscore backtick lbrace bar rbrace tilde"
)
_PUNCTUATION = dict(zip(" " + string.punctuation, _MARK_NAMES.split(), strict=True))


def alternative_spellings(alternative: Syntax) -> Spellings:
    """By its symbols, as `Step`; by its whole items, as `xs_Step_plus`; and by all that it says."""
    items = alternative[0].parts
    return _spellings(_symbol_words(items), _item_words(items), alternative)


def item_spellings(item: Syntax) -> Spellings:
    """As `alternative_spellings`. A group is `group` while it is the only one, so that it can gain alternatives."""
    return _spellings(_symbol_words([item]), _item_words([item]), item)


def unique_names(siblings: Sequence[Spellings], taken: Collection[str]) -> list[str]:
    """A name for each part, none of which is `taken`. Parts that say exactly the same are `x_1_of_2` and `x_2_of_2`."""
    copies = Counter(siblings)
    owners = Counter(spelling for spellings in copies for spelling in spellings)
    seen: Counter[Spellings] = Counter()
    names: dict[str, None] = {}
    for spellings in siblings:
        seen[spellings] += 1
        name = next((each for each in spellings if owners[each] == 1 and each not in taken), spellings[-1])
        if copies[spellings] > 1:
            name += f"_{seen[spellings]}_of_{copies[spellings]}"
        while name in names or name in taken or (name in owners and name not in spellings):
            name += "_"
        names[name] = None
    return list(names)


def name_from(words: list[str]) -> str:
    """An identifier for something that has no symbols to be named by, such as an expression."""
    return _identifier([_word(word) for word in words])


def _spellings(brief: list[str], full: list[str], node: Syntax) -> Spellings:
    short = _identifier(brief)
    exact = _digest("\n".join(_content(node)), 6)
    return tuple(dict.fromkeys([short, _identifier(full), f"{short}_{exact}"]))


def _symbol_words(items: list[Syntax]) -> list[str]:
    """A chain of a family's members is one word: `s[2, 0] s[2, 1] s[2, 2]` is `s_2`."""
    words = []
    for family, run in groupby(items, _family):
        members = list(run)
        if family:
            indexes = zip(*(re.findall(r"\d+", member[-2].text[len(family) :]) for member in members))
            words.append("_".join([family, *(values[0] for values in indexes if len(set(values)) == 1)]))
        else:
            words += map(_symbol_word, members)
    return words


def _family(item: Syntax) -> str:
    name, bracket, _ = item[-2].text.partition("[")
    return name if bracket and item[-2].kind == "name" else ""


def _symbol_word(item: Syntax) -> str:
    if item[-2].kind != "group":
        return _word(item[-2].text)
    return item[0][0].text if len(item.parts) == 3 else "group"


def _item_words(items: list[Syntax]) -> list[str]:
    words = []
    for item in items:
        *binding, atom, repeat = item.parts
        words += [each[0].text for each in binding]
        if atom.kind == "group":
            words.append("_or_".join("_".join(_item_words(choice[0].parts)) or "empty" for choice in atom.parts))
        else:
            words.append(_word(atom.text))
        if repeat.text:
            words.append(_REPEATS[repeat.text])
    return words


@lru_cache(maxsize=4096)
def _word(symbol: str) -> str:
    """`Create Fine` is `Create_Fine`, and `<=` is `less_equals`."""
    letters = (c if _UNICODE.category(c) in _IN_WORDS else " " for c in _UNICODE.normalize("NFKC", symbol))
    words = "".join(letters).split() or [_PUNCTUATION.get(c, f"u{ord(c):x}") for c in symbol]
    return "_".join(words) or "blank"


def _identifier(words: list[str]) -> str:
    name = "_".join(words) or "empty"
    if len(name) > _LONGEST:
        start = name[: _LONGEST - 4]
        name = f"{start.rpartition('_')[0] or start}_{_digest(name, 4)}"
    name = unicodedata.normalize("NFKC", name)
    if not name.isidentifier():
        name = f"_{name}"
    return f"{name}_" if name in RESERVED else name


def _content(node: Syntax) -> Iterator[str]:
    """Without layout, and without the probabilities, which `fit` changes."""
    if isinstance(node, NumberList):
        yield from node.numbers
    elif node.kind != "probability":
        yield f"{node.kind} {len(node.parts)} {node.text}"
        for part in node.parts:
            yield from _content(part)


def _digest(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
