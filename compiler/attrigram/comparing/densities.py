"""One spelling for each density, so that two ways to write the same one compare as equal.

A normal has `mean`, `sd` and its correlations, and falls into its independent parts. Attributes are in alphabetical
order. A gamma of shape 1 is an exponential. What weighs nothing, or says what is said already, is left out.
"""

import ast
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, combinations
from typing import NamedTuple, TypeAlias, cast

from attrigram import graphs
from attrigram.comparing.outline import Unknown

Value: TypeAlias = "float | Sequence[Value] | Mapping[object, Value]"
Parameters = dict[str, Value]
_SITE = re.compile(r"(?:([^(]+?)\.)?\(?(\w+(?:, \w+)*)\)?((?: when .*| by .*)?)", re.DOTALL)


class Component(NamedTuple):
    weight: float
    family: str
    parameters: Parameters


class Site(NamedTuple):
    owner: str
    attributes: tuple[str, ...]
    clause: str

    @classmethod
    def named(cls, name: str) -> "Site":
        found = _SITE.fullmatch(name)
        if not found:
            return cls("", (name,), "")
        clause = found[3]
        if clause.startswith(" when "):
            with suppress(SyntaxError, ValueError, RecursionError):
                clause = " when " + ast.unparse(ast.parse(clause.removeprefix(" when "), mode="eval"))
        return cls(found[1] or "", tuple(found[2].split(", ")), clause)

    @property
    def name(self) -> str:
        targets = f"({', '.join(self.attributes)})" if self.attributes[1:] else self.attributes[0]
        return f"{self.owner}{'.' * bool(self.owner)}{targets}{self.clause}"


class Density(NamedTuple):
    site: Site
    components: list[Component]
    power: float

    @property
    def spelling(self) -> object:
        """Equal for densities whose numbers can be compared one by one as they are written."""
        return self.site, [
            (each.family, {n: _shape(v) for n, v in each.parameters.items()}) for each in self.components
        ]


def respelled(density: Density, sizes: Sequence[int] | None) -> list[Density]:
    """`sizes` says how many numbers each attribute has, if that is known."""
    numbers = _numbers([[part.weight, *part.parameters.values()] for part in density.components])
    if any(isinstance(number, Unknown) for number in numbers):
        return [density]
    parts = [part for part in density.components if part.weight]
    names = density.site.attributes
    places = _places(names, sizes, parts[0])
    if places is None:
        return [density]
    blocks = [sorted(names)]
    if len(parts) == 1 and _is_normal(parts[0]):
        blocks = _independent(places, _correlations(parts[0].parameters))
    found = []
    for block in blocks:
        order = [i for name in block for i in places[name]]
        components = _merged([_component(part, order) for part in parts])
        found.append(Density(density.site._replace(attributes=tuple(block)), components, density.power))
    return found


def _places(names: Sequence[str], sizes: Sequence[int] | None, part: Component) -> dict[str, range] | None:
    """Where each attribute's numbers stand among the density's."""
    count = len(_vector(part.parameters["mean"], 1)) if _is_normal(part) else len(names)
    if sizes is None:
        sizes = [1] * len(names) if names[1:] else [count]
    if sum(sizes) != count:
        return None
    return {name: range(end - size, end) for name, size, end in zip(names, sizes, accumulate(sizes))}


def _independent(places: dict[str, range], correlations: dict[tuple[int, int], float]) -> list[list[str]]:
    def linked(name: str) -> list[str]:
        return [other for other in places if any((i, j) in correlations for i in places[name] for j in places[other])]

    return sorted(sorted(block) for block in graphs.components(places, linked))


def _is_normal(part: Component) -> bool:
    return "mean" in part.parameters and part.family != "vonmises"


def _component(part: Component, order: list[int]) -> Component:
    given = part.parameters
    if _is_normal(part):
        return part._replace(parameters=_normal(given, order))
    if part.family == "categorical":
        return part._replace(parameters=_categorical(given, order))
    if part.family == "gamma" and given["shape"] == 1:
        return Component(part.weight, "exponential", {"scale": given["scale"]})
    if part.family == "vonmises":
        return part._replace(parameters=given | {"mean": math.remainder(cast(float, given["mean"]), math.tau)})
    return part


def _normal(given: Parameters, order: list[int]) -> Parameters:
    means = _vector(given["mean"], 1)
    columns = {"mean": means, "sd": _deviations(given, len(means))}
    found: Parameters = {
        name: [values[i] for i in order] if order[1:] else values[order[0]]
        for name, values in columns.items()
        if values
    }
    correlations = _correlations(given)
    for (a, i), (b, j) in combinations(enumerate(order), 2) if correlations else ():
        found["corr" if len(order) == 2 else f"corr[{a}][{b}]"] = correlations.get((i, j), 0)
    return found


def _deviations(given: Parameters, size: int) -> list[float]:
    if "cov" in given:
        return [math.sqrt(row[i]) for i, row in enumerate(cast(list[list[float]], given["cov"]))]
    if "weight" in given:
        return [1 / math.sqrt(weight) for weight in _vector(given["weight"], size)]
    return _vector(given.get("sd", []), size)


def _correlations(given: Parameters) -> dict[tuple[int, int], float]:
    """Those that are not 0, each way round."""
    if "cov" not in given:
        return dict.fromkeys([(0, 1), (1, 0)], cast(float, given["corr"])) if given.get("corr") else {}
    rows = cast(list[list[float]], given["cov"])
    sds = _deviations(given, len(rows))
    return {(i, j): x / sds[i] / sds[j] for i, row in enumerate(rows) for j, x in enumerate(row) if x and i != j}


def _categorical(given: Parameters, order: list[int]) -> Parameters:
    table: dict[object, Value] = {}
    for key, share in cast(Mapping[object, float], given["table"]).items():
        # An entry of a joint table also counts where a part of its key is missing.
        if share != given.get("other", 0) or (share and isinstance(key, tuple)):
            table[tuple(key[i] for i in order) if isinstance(key, tuple) else key] = share
    return given | {"table": table}


def _merged(parts: list[Component]) -> list[Component]:
    """Equal parts are one, and the weights add up to 1."""
    total = math.fsum(part.weight for part in parts)
    alike: list[list[Component]] = []
    for part in parts:
        twins = next((some for some in alike if some[0][1:] == part[1:]), None)
        if twins:
            twins.append(part)
        else:
            alike.append([part])
    return [some[0]._replace(weight=math.fsum(part.weight for part in some) / total) for some in alike]


def _vector(value: Value, size: int) -> list[float]:
    return list(_numbers(value)) if isinstance(value, Sequence) else [cast(float, value)] * size


def _numbers(value: Value) -> Iterator[float]:
    if isinstance(value, Mapping | Sequence):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _numbers(each)
    else:
        yield value


def _shape(value: Value) -> object:
    if isinstance(value, Mapping):
        return set(value)
    return len(value) if isinstance(value, Sequence) else None
