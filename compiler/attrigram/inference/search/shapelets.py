"""Candidates: shapes that are cut from the examples or have a name, and the measures at and between them."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from attrigram.inference.search.candidates import FIRST, SECOND, Batch, Measure, Motif, part_argument, rounded_part
from attrigram.inference.search.channels import Channel, attributes, channels
from attrigram.inference.search.trial import Trial
from attrigram.inference.search.views import View
from attrigram.inference.search.words import STOCK_SHAPES, path_word, region, shape_word, with_article
from attrigram.learn.rounding import number, written
from attrigram_templates.runtime.measures.folds import KeepingTable, fold_of
from attrigram_templates.runtime.measures.motifs import Sighting, reading_of, start_bounds, summary_within
from attrigram_templates.runtime.measures.shapelets import Shapelets, best_sighting
from attrigram_templates.runtime.numerics.arrays import Floats, Integers

SEARCHES, _SHAPES_A_SEARCH = 240, 16
SECONDS_A_TOKEN = 7e-8
"""For one search."""
_COUNTS = (6, 12)
_SPACINGS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_MATCHES = ("form", "form", "height", "values")
_CONFINED = 0.5
"""The share of searches that look only near where their shapes were cut."""
_MOST_JOINT_CHANNELS = 3
_NAMED_FAVOUR = 1.1
_SETTLED = 0.2
"""A shape has a place of its own if it strays by less than this share of the pattern."""
_FLAT = 0.5
"""A shape is flat if its range is within this share of the spread of all values, and it is matched at that height."""
_LANDMARKS = ("peak", "dip", "step up", "step down")


class Shape(NamedTuple):
    """A motif, and the words for it."""

    motif: Motif
    noun: str
    where: str = ""


def shape_candidates(view: View, trial: Trial, searches: int) -> Iterator[Batch]:
    table = KeepingTable(*view.probe)
    every = channels(view)
    if not every or view.front.shape in ("set", "strokes") or view.usual_length < _COUNTS[0]:
        return
    for channel in [each for each in every if each.attribute != "slope"][:_MOST_JOINT_CHANNELS]:
        yield from _named(view, table, channel)
    chance = np.random.default_rng(trial.seed)
    for _ in range(searches):
        yield from _cut(view, trial, table, chance)


def _cut(view: View, trial: Trial, table: KeepingTable, chance: np.random.Generator) -> Iterator[Batch]:
    """Shapes of one size, from as many classes as there is room for."""
    count, search = _drawn_search(view, chance)
    width = count * search.spacing
    first_class = chance.integers(len(trial.sizes))
    classes = (first_class + np.arange(_SHAPES_A_SEARCH)) % len(trial.sizes)
    sources = np.array([chance.choice(np.flatnonzero(trial.truths == k)) for k in classes])
    first, last = start_bounds(view.lengths[sources], width, search.part)
    starts = chance.integers(first, last + 1)
    cuts = _levels(view, search, sources, starts, count)
    levels = _as_written(cuts, search.match)
    within = _limits(levels, search.match, chance)
    found = search.find(table, levels, within, False)

    def measure(reading: str, i: int) -> Measure:
        seen = search._replace(name="value") if view.front.shape == "wave" else search
        noun = _noun(view, seen, _levels(view, seen, sources[i : i + 1], starts[i : i + 1], count)[0])
        limit = None if within is None else float(within[i])
        text = _text(search, levels[i], [search.spacing], limit if reading == "matches" else None)
        own = search.find(table, levels[i : i + 1])
        best = np.argsort(own.misfit[0, : len(view.lengths)], kind="stable")[: max(len(view.lengths) // 4, 5)]
        return _reading(view, _cut_shape(view, search, text, noun, width, own.place[0, best]), reading)

    yield Batch(found.misfit, partial(measure, "misfit"), sources)
    if within is not None and (last - first).max() >= 6 * search.stride:
        shares = found.matches / np.diff(table.offsets)
        yield Batch(shares, partial(measure, "matches"), sources)


def _limits(levels: Floats, match: str, chance: np.random.Generator) -> "Floats | None":
    """The greatest misfit of a match of each shape."""
    if match == "form":
        return chance.choice([0.3, 0.45, 0.6], len(levels))
    spreads = np.sqrt(levels.var(axis=2).mean(axis=1)) * chance.choice([0.7, 1, 1.4], len(levels))
    return np.array([float(f"{spread:.2g}") for spread in spreads]) if match == "height" else None


def _cut_shape(view: View, search: Shapelets, text: str, noun: str, width: int, places: Floats) -> Shape:
    """`places` are where it lies in the examples that it fits best."""
    low, middle, high = np.quantile(places, [0.2, 0.5, 0.8])
    size = "short " if 8 * width < view.usual_length else "long " if 3 * width > view.usual_length else ""
    name, where = size + noun, ""
    if high - low < _SETTLED and not search.closed:
        name = f"{('early', 'middle', 'late')[min(int(3 * middle), 2)]} {noun}"
        is_counted = view.is_aligned and view.front.shape in ("wave", "sequence")
        token = round(middle * view.usual_length) * view.front.step
        where = f" around {view.unit} {token}" if is_counted else f" {region(middle)}"
    channel = _in_channel(view, search)
    about = f"{with_article(noun)} of {width * view.front.step} {view.unit}s{channel}{where}"
    about += ", matched by its slopes" * (view.front.shape == "wave" and search.name == "slope")
    return Shape(Motif(name.replace(" ", "_").lower(), text, about), size + noun + channel, where)


def _drawn_search(view: View, chance: np.random.Generator) -> tuple[int, Shapelets]:
    count = int(chance.choice([each for each in _COUNTS if each <= view.usual_length]))
    spacing = int(chance.choice([each for each in _SPACINGS if each * count <= view.usual_length]))
    name = str(chance.choice(attributes(view)))
    size = view.columns[name].size
    is_joint = view.front.shape == "path" or (size <= _MOST_JOINT_CHANNELS and chance.random() < 0.5)
    channel = None if not size or is_joint else int(chance.integers(size))
    closed = view.front.shape in ("loop", "ring")
    part = None
    if not closed and chance.random() < _CONFINED:
        half = count * spacing / view.usual_length / 2
        middle = chance.uniform(half, 1 - half)
        reach = chance.choice([0.05, 0.15])
        part = rounded_part(round(middle - reach, 2), round(middle + reach, 2))
    return count, Shapelets(name, spacing, str(chance.choice(_MATCHES)), part, channel, closed)


def _levels(view: View, search: Shapelets, rows: Integers, starts: Integers, count: int) -> Floats:
    steps = np.minimum(starts[:, None] + np.arange(count * search.spacing), view.lengths[rows, None] - 1)
    values = view.table.columns[search.name][view.table.offsets[rows, None] + steps]
    levels: Floats = values.reshape(len(rows), count, search.spacing, -1).mean(axis=2).swapaxes(1, 2)
    return levels if search.channel is None else levels[:, search.channel, None]


def _as_written(levels: Floats, match: str) -> Floats:
    """A form goes from 0 to 1. Others keep their units, to a few digits of their range."""
    ranges = np.ptp(levels, axis=2, keepdims=True).max(axis=1, keepdims=True)
    if match != "values":
        levels = levels - levels.min(axis=2, keepdims=True)
    if match == "form":
        return np.asarray(np.round(levels / ranges, 2))
    ranges = np.maximum(ranges, 1e-3 * abs(levels).max(axis=(1, 2), keepdims=True)) + 1e-300
    places = 10 ** np.floor(np.log10(ranges / 50))
    return np.asarray(np.round(levels / places) * places)


def _text(search: Shapelets, levels: Floats, spacings: list[int], within: float | None = None) -> str:
    rows = [[f"{level + 0.0:.8g}" for level in row] for row in levels]
    arguments = [search.name, written(rows if len(rows) > 1 else rows[0], 0)]
    arguments += [f"spacing={spacings if spacings[1:] else spacings[0]}"] * (spacings != [1])
    arguments += [f'match="{search.match}"'] * (search.match != "form")
    arguments += [f"channel={search.channel}"] * (search.channel is not None)
    arguments += ["closed=True"] * search.closed + [f"within={within}"] * (within is not None)
    return f"shape({', '.join(arguments)}{part_argument(search.part)})"


def _noun(view: View, search: Shapelets, levels: Floats) -> str:
    if view.front.shape == "path":
        return path_word(levels if search.name == "pos" else levels.cumsum(axis=1))
    if search.match != "form" and np.ptp(levels, axis=1).max() < _FLAT * view.table.columns[search.name].std():
        return "flat stretch"
    return shape_word(levels[np.ptp(levels, axis=1).argmax()])


def _in_channel(view: View, search: Shapelets) -> str:
    if view.front.shape == "path" and search.channel is None:
        return ""
    if view.front.shape == "wave":
        return "" if search.channel is None else f" in channel {search.channel + 1}"
    own = (each.words for each in channels(view) if (each.attribute, each.element) == (search.name, search.channel))
    return f" in {next(own, search.name)}"


def _reading(view: View, shape: Shape, reading: str) -> Measure:
    noun, where = shape.noun, shape.where
    one = with_article(noun)
    about, low, high = {
        "misfit": ("0 where it fits perfectly", f"{one}{where}", f"no clear {noun}{where}"),
        "matches": ("how much of the pattern is like it", f"few stretches like {one}", f"many stretches like {one}"),
        "height": ("its height", f"a shallow {noun}{where}", f"a pronounced {noun}{where}"),
        "level": ("the mean there", f"its {noun}{where} at a low level", f"its {noun}{where} at a high level"),
        "place": ("where it is, from 0 to 1", f"an earlier {noun}", f"a later {noun}"),
    }[reading]
    text = f"{reading}({FIRST})" + " / count()" * (reading == "matches")
    name = f"{FIRST}_{'share' if reading == 'matches' else reading}"
    return Measure(name, text, about, low, high, (shape.motif,), noun, 1 if reading in ("misfit", "height") else 0.8)


def _named(view: View, table: KeepingTable, channel: Channel) -> Iterator[Batch]:
    """Each stock shape, in a wide and a narrow size. Tall ones are landmarks, between which more is measured."""
    closed = view.front.shape in ("loop", "ring")
    base = Shapelets(channel.attribute, channel=channel.element, closed=closed)
    column = view.table.columns[channel.attribute].reshape(view.lengths.sum(), -1)[:, channel.element or 0]
    landmarks = []
    for word, stock in STOCK_SHAPES.items():
        levels = np.array([[stock]], float)
        widest = view.usual_length // len(stock)
        wide = sorted({_even(widest * share) for share in (0.4, 0.55, 0.75, 1)} - {0})
        narrow = sorted({_even(widest * share) for share in (0.1, 0.2)} - {0, *wide})
        for spacings in filter(None, [wide, narrow]):
            found = best_sighting([base._replace(spacing=each).find(table, levels) for each in spacings])
            shape = _named_shape(view, word, base, levels, spacings)
            for reading in ("misfit", "height", "place")[: 2 if closed else 3]:
                measure = _reading(view, shape, reading)
                outline = word * (reading == "misfit" and spacings is wide)
                measure = measure._replace(clarity=measure.clarity * _NAMED_FAVOUR)
                yield Batch(getattr(found, reading), [measure].__getitem__, favour=_NAMED_FAVOUR, outline=outline)
        if word in _LANDMARKS and widest and not closed and np.isfinite(np.ptp(column)):
            search = base._replace(spacing=max(_even(widest / 6), 1), match="height")
            tall = _as_written(levels / levels.max() * float(number(np.ptp(column), digits=1)), "height")
            shape = _named_shape(view, f"main {word}", search, tall, [search.spacing])
            landmarks.append((shape, Sighting(*(field[0] for field in search.find(table, tall)))))
    for shape, found in landmarks:
        for reading in "height", "level", "place":
            yield Batch(getattr(found, reading)[None], [_reading(view, shape, reading)].__getitem__)
    for (one, here), (other, there) in combinations(landmarks, 2):
        yield _between(table, channel, (one, other), (here, there))


def _even(spacing: float) -> int:
    """An even spacing is quicker to search, since not every start is tried."""
    return round(spacing) if spacing < 4 else int(spacing / 2) * 2


def _named_shape(view: View, word: str, search: Shapelets, levels: Floats, spacings: list[int]) -> Shape:
    sizes = dict.fromkeys(str(each * levels.shape[2] * view.front.step) for each in (spacings[0], spacings[-1]))
    noun = word + _in_channel(view, search)
    about = f"{'the' if word.startswith('main') else 'a'} {noun}, in a window of {' to '.join(sizes)} {view.unit}s"
    return Shape(Motif(word.replace(" ", "_"), _text(search, levels[0], spacings), about), noun)


def _between(table: KeepingTable, channel: Channel, shapes: tuple[Shape, ...], found: tuple[Sighting, ...]) -> Batch:
    motifs = tuple(shape.motif for shape in shapes)
    span = f"from the {shapes[0].noun} to the {shapes[1].noun}"
    gaps = reading_of(table, found, "distance")
    means = summary_within(table, found, fold_of, fold="mean", name=channel.attribute, default=0)
    distance = f"distance({FIRST}, {SECOND})"
    mean = f"mean({channel.attribute}, between=[{FIRST}, {SECOND}], default=0){channel.subscript}"
    level = f"{channel.words} {span}"
    measures = [
        Measure(
            f"{FIRST}_to_{SECOND}", f"abs({distance})", f"tokens {span}", f"a short way {span}", f"a long way {span}"
        ),
        Measure(f"mean_{FIRST}_to_{SECOND}", mean, f"the mean {level}", f"a low {level}", f"a high {level}"),
    ]
    values = np.array([abs(gaps), np.atleast_2d(means)[channel.element or 0]])
    return Batch(values, [each._replace(motifs=motifs, subject=span) for each in measures].__getitem__)
