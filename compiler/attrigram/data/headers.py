"""Which column of a table holds what. Case, spaces, hyphens and underscores in a name do not count."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from attrigram.data.fields import Fields
from attrigram.diagnostics import listing
from attrigram.files import UserError

_NUMBERED = re.compile(r"(.*?)([1-9][0-9]{0,6})")


@dataclass
class Header:
    width: int
    places: dict[str, int] = field(default_factory=dict)
    """The column of each name that is known."""
    parts: dict[str, list[int]] = field(default_factory=dict)
    """The columns `c1`, `c2` and so on of a vector or a signal."""
    others: list[str] = field(default_factory=list)

    def __contains__(self, name: str) -> bool:
        return name in self.places or name in self.parts


def _key(name: str) -> str:
    return re.sub(r"[\s_.\-\ufeff]", "", name).casefold()


def known_names(fields: Fields) -> list[str]:
    names = ["id", "label", "symbol", "symbols", *fields.tokens, *fields.givens, *fields.raw]
    if "strokes" in fields.raw or "points" in fields.raw:
        names += ["x", "y", "z", "stroke"]
    return list(dict.fromkeys(names + ["value"] * ("signal" in fields.raw) + ["token_points"] * bool(fields.raw)))


def _sizes(fields: Fields) -> dict[str, int | None]:
    vectors = {name: kind for name, kind in (fields.tokens | fields.givens).items() if isinstance(kind, int)}
    return {**vectors, **dict.fromkeys(set(fields.raw) & {"signal"})}


def likeness(titles: Iterable[str], fields: Fields) -> int:
    """How many of a row's cells could be the name of a column."""
    keys, stems = set(map(_key, known_names(fields))), set(map(_key, _sizes(fields)))
    return sum(key in keys or key.rstrip("0123456789") in stems for key in set(map(_key, titles)))


def read_header(file: str, titles: Sequence[str], fields: Fields) -> Header:
    header, known, sizes = Header(len(titles)), known_names(fields), _sizes(fields)
    # Names that differ only in case are told apart where the table spells them as the grammar does.
    by_key = {_key(name): name for name in reversed(known) if name not in titles}
    stems, numbered = {_key(name): name for name in sizes}, dict[str, dict[int, int]]()
    for place, title in enumerate(titles):
        name, match = title if title in known else by_key.get(_key(title)), _NUMBERED.fullmatch(_key(title))
        if name is None and match and match[1] in stems:
            numbered.setdefault(stems[match[1]], {})[int(match[2])] = place
            continue
        if name is None and not fields.is_known:
            name = re.sub(r"\W+", "_", title.strip().lower()).strip("_")
            name = None if name.startswith("unnamed") else name
        if name in header.places:
            raise UserError(f"{file}: columns {header.places[name] + 1} and {place + 1} are both `{name}`")
        if name:
            header.places[name] = place
        elif title.strip():
            header.others.append(title.strip())
    for name, places in numbered.items():
        size = sizes[name] or max(places)
        if name not in header.places:
            if missing := next((i for i in range(1, size + 1) if i not in places), None):
                raise UserError(
                    f"{file}: `{name}` needs `{name}1` to `{name}{size}`, but there is no `{name}{missing}`"
                )
            header.parts[name] = [places[i] for i in range(1, size + 1)]
    return header


def no_pattern_columns(file: str, titles: Iterable[str], fields: Fields) -> UserError:
    wanted = ["symbol", "symbols", *fields.tokens, *fields.raw]
    found = listing([f"{title.strip()!r:.30}" for title in titles if title.strip()][:12] or ["nothing"])
    names = listing([f"`{name}`" for name in dict.fromkeys(wanted)][:12], "or")
    return UserError(f"{file}: the header must name a column {names}, but it has {found}")
