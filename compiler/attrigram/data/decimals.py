"""Which decimal mark a table uses. A number such as `1.234` with the other mark is ambiguous, and is refused."""

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"(?<![\w.,:])\d*(?:[.,]\d+)+")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SHOWS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)\.\d+"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+),\d+|[1-9]\d{0,2}(?:\.\d{3}){2}"),
}


def decimal_mark(cells: Iterable[object], delimiter: str) -> str:
    """What the numbers show. Failing that, semicolons stand between the cells where commas are taken."""
    texts = (cell for cell in cells if isinstance(cell, str) and not cell.lstrip().startswith(("[", "(")))
    numbers = [number for number in set(_NUMBER.findall(" ".join(texts))) if not _EITHER.fullmatch(number)]
    shown = {mark for mark, form in _SHOWS.items() if any(map(form.fullmatch, numbers))}
    if delimiter == ";":
        return "." if shown == {"."} else ","
    return "," if shown == {","} else "."
