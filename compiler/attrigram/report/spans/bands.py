"""The true and the found parts of one pattern, each with its verdict, and the lanes in which they are drawn."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from attrigram.data.results import shown
from attrigram.diagnostics import counted
from attrigram.learn.annotations import Marked
from attrigram.learn.span_scores import paired
from attrigram.modules import LoadedModel, LoadedResult
from attrigram.report.explain.outline import brief
from attrigram.report.spans.backdrop import Backdrop
from attrigram.report.spans.truths import Truth, TruthReader, part_labels
from attrigram.report.text import shortened
from attrigram_templates.runtime.core.values import Pattern, Record
from attrigram_templates.runtime.parts.spans import Span

MOST_LANES = 12
_DEEP = 4  # more lanes than this are clearer as brackets or arcs, if each part has ends of its own


@dataclass(frozen=True)
class Band:
    start: int
    end: int
    label: str
    probability: float | None = None
    verdict: str = ""
    """`right`, `off` (it overlaps its partner), `extra` or `missed`; empty where it is not judged."""
    partner: Marked | None = None
    text: str | None = None
    attributes: Mapping[str, object] = field(default_factory=dict)

    @property
    def is_wrong(self) -> bool:
        return self.verdict not in ("", "right")

    @property
    def chance(self) -> str:
        if self.probability is None:
            return ""
        return "<0.01" if self.probability < 0.005 else f"{self.probability:.2f}"

    @property
    def values(self) -> str:
        return " ".join(f"{name}={brief(value)}" for name, value in self.attributes.items())

    @property
    def tip(self) -> str:
        return " ".join(
            filter(None, [f"{self.label} [{self.start}:{self.end}]", self.chance, self.verdict, self.values])
        )

    def to_dict(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("start", "end", "label", "text", "verdict")}


@dataclass
class PartsView:
    backdrop: Backdrop
    found: list[Band]
    true: list[Band]
    truth: Truth | None
    """None for a bare record."""
    fault: str
    """What is wrong with its annotation."""

    @property
    def sides(self) -> dict[str, list[Band]]:
        return {"found": self.found} if self.truth is None else {"true": self.true, "found": self.found}

    @property
    def bands(self) -> list[Band]:
        return [*self.found, *self.true]

    @property
    def is_deep(self) -> bool:
        """Whether the parts are nested like the pairs of an RNA."""
        sides = self.sides.values()
        is_bracketed = all(
            len({unit for b in side for unit in (b.start, b.end - 1)}) == 2 * len(side) for side in sides
        )
        is_inside = all(0 <= band.start < band.end <= self.backdrop.length for band in self.bands)
        return is_bracketed and is_inside and any(len(lanes(side)) > _DEEP for side in sides)

    @property
    def headline(self) -> str:
        if self.truth is None:
            return counted(len(self.found), "part")
        verdicts = [band.verdict for band in self.listed()]
        wrong = [f"{verdicts.count(each):,} {each}" for each in ("off", "missed", "extra") if each in verdicts]
        return ", ".join([f"{verdicts.count('right'):,} of {counted(len(self.true), 'part')} right", *wrong])

    def listed(self) -> list[Band]:
        """The found ones, and the true ones that none of those stands for."""
        bands = self.found + [band for band in self.true if band.verdict == "missed"]
        return sorted(bands, key=lambda band: (band.start, -band.end))

    def rows(self, most: float) -> tuple[list[list[str]], int]:
        """A table with its header, and how many parts it leaves out: first the right ones, then the likeliest."""
        bands = self.listed()
        ranked = sorted(range(len(bands)), key=lambda i: (not bands[i].is_wrong, bands[i].probability or 0))
        kept = [bands[i] for i in sorted(ranked[: int(min(most, len(bands)))])]
        header = ["part", "start", "end", "probability", "verdict", "text", "attributes"]
        columns = [column for column in zip(header, *map(_cells, kept)) if any(column[1:])]
        return list(map(list, zip(*columns))), len(bands) - len(kept)


def _cells(band: Band) -> list[str]:
    verdict = band.verdict
    if band.verdict == "off" and band.partner:
        verdict = f"off: true is {band.partner.start} to {band.partner.end}"
    text = shortened(shown(band.text or ""), 32)
    return [shown(band.label), str(band.start), str(band.end), band.chance, verdict, text, shown(band.values)]


def parts_view(model: LoadedModel, result: LoadedResult, record: Record, tolerance: int) -> PartsView | None:
    """None for a model without `parts`, or a pattern without tokens."""
    labels = part_labels(model)
    homes = [model.homes[result.winner][0]] if result.winner >= 0 else range(len(model.grammars))
    readings = [(model.grammars[i], reading) for i in homes if labels and (reading := result.readings[i])]
    if not readings or not len(readings[0][1][0]):
        return None
    backdrop = Backdrop(readings[0][0], Pattern(*readings[0][1]), record)
    spans = [span for span in result.spans if span.label in labels]
    chances = _probabilities(spans)
    found = [Band(s.start, s.end, s.label, p, text=s.text, attributes=s.attributes) for s, p in zip(spans, chances)]
    if backdrop.is_signal:
        found = [replace(band, text=None) for band in found]
    truth = TruthReader(model).read(record)
    if truth is None or truth.is_lost:
        return PartsView(backdrop, found, [], None, truth.fault if truth else "")
    true = [Band(*span, text=_text_of(backdrop, span)) for span in dict.fromkeys(truth.spans)]
    pairs = paired(truth.spans, map(_marked, found), tolerance)
    verdicts = ["right" if pair.distance <= tolerance else "off" for pair in pairs]
    of_found = {pair.found: (verdict, pair.true) for pair, verdict in zip(pairs, verdicts)}
    of_true = {pair.true: (verdict, pair.found) for pair, verdict in zip(pairs, verdicts)}
    found = _judged(found, of_found, "" if truth.is_partial else "extra")
    return PartsView(backdrop, found, _judged(true, of_true, "missed"), truth, truth.fault)


def _probabilities(spans: Sequence[Span]) -> Sequence[float | None]:
    """None where the pattern is past the limit for them."""
    with suppress(OverflowError):
        return [span.probability for span in spans]
    return [None] * len(spans)


def _text_of(backdrop: Backdrop, span: Marked) -> str | None:
    if backdrop.text is not None:
        return backdrop.text[span.start : span.end]
    symbols = [] if backdrop.is_signal else backdrop.symbols[span.start : span.end]
    return ("" if backdrop.has_letters else " ").join(symbols) or None


def _marked(band: Band) -> Marked:
    return Marked(band.start, band.end, band.label)


def _judged(bands: list[Band], partners: Mapping[Marked, tuple[str, Marked]], alone: str) -> list[Band]:
    verdicts = [partners.get(_marked(band), (alone, None)) for band in bands]
    return [replace(band, verdict=verdict, partner=partner) for band, (verdict, partner) in zip(bands, verdicts)]


def unwrapped(bands: Iterable[Band], length: int) -> list[Band]:
    """Within the input. One that runs past the end of a closed curve goes on at its start."""
    found = []
    for band in bands:
        if max(band.start, 0) < min(band.end, length):
            found.append(replace(band, start=max(band.start, 0), end=min(band.end, length)))
        if band.verdict != "missed" and length < band.end <= length + band.start:
            found.append(replace(band, start=0, end=band.end - length))
    return found


def lanes(bands: Iterable[Band]) -> list[list[Band]]:
    """No two in a lane overlap, and a parent is in an earlier lane than its children."""
    found: list[list[Band]] = []
    for band in sorted(bands, key=lambda band: (band.start, -band.end)):
        lane = next((lane for lane in found if lane[-1].end <= band.start), None)
        if lane is None:
            found.append([band])
        else:
            lane.append(band)
    return found
