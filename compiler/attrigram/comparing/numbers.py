"""The classes, densities and numbers that changed. What counts is what holds for a class, wherever it is written."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

from attrigram.comparing.outline import Outline, Unknown
from attrigram.core.lowering import is_repeat
from attrigram.emit.layout import quote

_SPACE = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\s+""")
_INDEX = re.compile(r"\[[^][]*\]")
ABSENT = "-"


class Setting(NamedTuple):
    """A statement of a class."""

    name: str
    numbers: dict[str, Any]
    meaning: Any
    """Equal for settings that say the same with other numbers, such as weights in the same proportion."""
    form: str = ""
    """The families of a density."""
    is_implied: bool = False


class Change(NamedTuple):
    setting: str
    parameter: str
    old: str
    new: str
    size: float | None
    """None unless both sides have a number."""


@dataclass
class Changes:
    """Each change has the classes that it holds for."""

    classes: list[str] = field(default_factory=list)
    """Lines that begin with `-`, `+` or `!`."""
    settings: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[Change, list[str]] = field(default_factory=dict)
    common: list[str] = field(default_factory=list)


def changed_numbers(old: list[Outline], new: list[Outline], whole: bool) -> Changes:
    before, after = _classes(old), _classes(new)
    changes = Changes(common=[name for name in after if name in before])
    for sign, side, other in ("-", before, after), ("+", after, before):
        for name in (name for name in side if name not in other):
            written = [each for each in side[name].values() if not each.is_implied]
            count = sum(len(each.numbers) for each in written)
            is_listed = whole or count <= 12
            changes.classes.append(f"{sign} class {name}" + ("" if is_listed else f", with {count:,} numbers"))
            changes.classes += [f"{sign}   {_text(each, whole)}" for each in written if is_listed]
    if changes.common != [name for name in before if name in after]:
        changes.classes.append("! the classes are in another order, which decides ties")
    for name in changes.common:
        for key in {**after[name], **before[name]}:
            for found in _compare(before[name].get(key), after[name].get(key), whole):
                holders = changes.settings if isinstance(found, str) else changes.numbers
                holders.setdefault(found, []).append(name)  # type: ignore[arg-type]
    return changes


def _compare(old: Setting | None, new: Setting | None, whole: bool) -> Iterator[str | Change]:
    if all(each is None or each.is_implied for each in (old, new)):
        return
    if old is None or new is None or old.form != new.form:
        yield from (f"{sign} {_text(each, whole)}" for sign, each in zip("-+", (old, new)) if each)
    elif old.meaning != new.meaning:
        for parameter in {**new.numbers, **old.numbers}:
            a, b = old.numbers.get(parameter), new.numbers.get(parameter)
            if _shown(a) != _shown(b):
                size = abs(b - a) if type(a) in (int, float) and type(b) in (int, float) else None  # type: ignore[operator]
                yield Change(new.name, parameter, _shown(a), _shown(b), size)


def _shown(number: Any) -> str:
    return ABSENT if number is None else f"{number + 0.0:.12g}" if type(number) in (int, float) else repr(number)


def _text(setting: Setting, whole: bool) -> str:
    parts = ", ".join(f"{name} {_shown(number)}".strip() for name, number in setting.numbers.items())
    parts = parts if whole or len(setting.numbers) <= 8 else f"{len(setting.numbers):,} numbers"
    return f"{setting.name} ~ {setting.form}: {parts}" if setting.form else f"{setting.name}: {parts}"


def _classes(outlines: list[Outline]) -> dict[str, dict[str, Setting]]:
    total = math.fsum(each.get("prior", 1) for outline in outlines for each in outline.classes.values())
    found = {}
    for outline in outlines:
        labels = {rule: _labels(alternatives) for rule, alternatives in outline.rules.items()}
        for name, statistics in outline.classes.items():
            prior = statistics.get("prior", 1 / sum(len(each.classes) for each in outlines))
            share = _share(statistics.get("prior", 1), total)
            found[name] = {"prior": Setting("prior", {"": prior}, share, is_implied="prior" not in statistics)}
            found[name] |= _probabilities(labels, statistics) | _others(statistics)
    return found


def _share(weight: float, total: float) -> str:
    return _shown(weight if isinstance(weight, Unknown) else weight / (total or 1))


def _labels(alternatives: dict[str, list[str]]) -> dict[str, str]:
    """An alternative without a label goes by its items, since its position changes when another is put before it."""
    found: dict[str, str] = {}
    for label, items in alternatives.items():
        text = f"-> {' '.join(item.rpartition('.')[2] if item[0] != chr(39) else item for item in items) or '()'}"
        found[text if label.isdigit() and text not in found else label] = label
    return {label: text for text, label in found.items()}


def _probabilities(labels: dict[str, dict[str, str]], statistics: dict[str, Any]) -> dict[str, Setting]:
    found = {}
    for rule, own in labels.items():
        name = f"repeat {rule[:-1]}" if is_repeat(rule) else f"rule {rule}"
        if is_repeat(rule):
            numbers = {"": statistics.get(name, 0.5)}
            meaning = {"": _shown(numbers[""])}
        else:
            shares = statistics.get(name) or dict.fromkeys(own, 1 / len(own))
            numbers, total = {text: shares.get(label, 0) for label, text in own.items()}, math.fsum(shares.values())
            meaning = {text: _share(share, total) for text, share in numbers.items() if share}
        parent, *path = name.split(".")
        siblings = labels.get(parent.partition(" ")[2], {})
        if path and len(siblings) > 1:
            path[0] = siblings.get(path[0], path[0])
        found[".".join([parent, *path])] = Setting(name, numbers, meaning, is_implied=name not in statistics)
    return found


def _others(statistics: dict[str, Any]) -> dict[str, Setting]:
    found = {}
    for name, value in statistics.items():
        key = _SPACE.sub(lambda match: match[1] or "", name)
        if isinstance(value, list):
            found[key] = _density(name, value)
        elif name.endswith(" power") and _shown(value) == "1":
            continue
        elif name != "prior" and not name.startswith(("rule ", "repeat ")):
            numbers = dict(_flat("", value))
            meaning = {part: _shown(number) for part, number in numbers.items() if number or part == "limit"}
            found[key] = Setting(name.removesuffix("()"), numbers, meaning)
    return found


def _density(name: str, components: list[Any]) -> Setting:
    numbers: dict[str, Any] = {}
    families, meanings = [family.partition("_")[0] for _, family, _ in components], []
    for i, (weight, _, parameters) in enumerate(components, 1):
        own = dict(_flat("", {"weight": weight, **parameters} if components[1:] else parameters))
        numbers |= {f"part[{i}] {key}": number for key, number in own.items()} if components[1:] else own
        own = {key: number for key, number in own.items() if number or key not in ("corr", "other")}
        meanings.append((families[i - 1], sorted((key, _shown(number)) for key, number in own.items())))
    form = " + ".join(f"{families.count(each)} x {each}" if families[1:] else each for each in sorted(set(families)))
    return Setting(name, numbers, sorted(meanings), form)


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(f"{name}[{quote(key) if isinstance(key, str) else key}]" if name else str(key), each)
    else:
        yield name, value


class Group(NamedTuple):
    """The changes to one parameter, over its elements, the members of a family, and the classes."""

    name: str
    changed: int
    typical: float | None
    largest: Change


def grouped(changes: list[Change]) -> list[Group]:
    """The largest groups come first."""
    groups: dict[str, list[Change]] = {}
    for change in changes:
        parameter = "" if change.setting.startswith("rule ") else _INDEX.sub("", change.parameter)
        name = f"{_INDEX.sub('[]', change.setting).partition(' when ')[0]} {parameter.removeprefix('part ')}"
        groups.setdefault(re.sub(r"(?<=_)\d+\b", "N", name).strip(), []).append(change)
    found = []
    for name, members in groups.items():
        sizes = [each.size for each in members if each.size is not None]
        largest = max(members, key=lambda each: each.size or 0)
        found.append(Group(name, len(members), median(sizes) if sizes else None, largest))
    return sorted(found, key=lambda group: -group.changed)
