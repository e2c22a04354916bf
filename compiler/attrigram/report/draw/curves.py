"""Densities of one number: curves over histograms, with the decision along the axis."""

import math
from typing import Any

import numpy as np

from attrigram.report.draw.pictures import Picture
from attrigram.report.draw.planes import normals_of, scatters
from attrigram.report.draw.plots import MOST_IN_A_LEGEND, UNLABELLED, label, legend, plot, span_of
from attrigram.report.draw.views import Law, View
from attrigram.sampling.chance import Chance
from attrigram.sampling.distributions import Continuous

_STEPS, _BINS, _DRAWS = 400, 40, 2000
_MOST_NAMED = 30


def telling_numbers(view: View) -> list[int]:
    """Those whose means differ most between the classes come first."""
    between, within = scatters(view)
    return list(np.argsort(-np.diag(between) / np.diag(within), kind="stable"))


def curve(view: View, index: int = 0) -> Picture:
    """Of one of the view's numbers, with any others summed out."""
    colours, (labels, values) = view.colours, view.data
    column, axis = values[:, index], np.eye(view.size)[[index]]
    is_count = all(family == "poisson" for law in view.laws for _, family, _ in law.components)

    def draw(ax: Any) -> None:
        low, high = span_of([bulk(law, index) for law in view.laws], column)
        xs = np.unique(np.linspace(max(low, 0), high, _STEPS).round()) if is_count else np.linspace(low, high, _STEPS)
        if view.size > 1:
            logs = np.array([each.projected(axis).logs(xs[:, None]) for each in normals_of(view)])
        else:
            logs = np.array([np.broadcast_to(law.logs(xs), xs.shape) for law in view.laws])
        is_score = view.laws[0].member.is_least_squares
        heights = np.exp(logs - logs.max() * is_score)
        for (name, colour), height in zip(colours.items(), heights):
            ax.plot(
                xs,
                height,
                ".-" if is_count else "-",
                color=colour,
                linewidth=1.3 if len(colours) <= _MOST_NAMED else 0.5,
            )
            if MOST_IN_A_LEGEND < len(colours) <= _MOST_NAMED:
                ax.text(xs[height.argmax()], height.max(), label(name, 10), color=colour, ha="center", va="bottom")
        bins = min(8 + round(math.sqrt(len(column) / len(colours))), _BINS)
        edges = np.append(xs - 0.5, xs[-1] + 0.5) if is_count else np.linspace(low, high, bins + 1)
        for name in dict.fromkeys(labels):
            own = column[np.array([each == name for each in labels]) & (low <= column) & (column <= high)]
            colour = colours.get(name, UNLABELLED)
            if (
                len(own) >= 20
                and len(colours) <= MOST_IN_A_LEGEND
                and not is_score
                and ((edges[0] <= own) & (own <= edges[-1])).any()
            ):
                ax.stairs(np.histogram(own, edges, density=True)[0], edges, color=colour, alpha=0.22, fill=True)
            else:
                ax.plot(own[:200], np.zeros(len(own[:200])), "|", color=colour, alpha=0.6, markersize=9)
        top = ax.get_ylim()[1]
        if view.laws[1:] and view.size == 1:
            scores = np.array([law.log_weight + law.power * row for law, row in zip(view.laws, logs)])
            for k in np.unique(scores.argmax(axis=0)):
                wins = (scores.argmax(axis=0) == k) & (scores[k] > -np.inf)
                ax.fill_between(xs, -0.08 * top, -0.04 * top, where=wins, color=list(colours.values())[k], linewidth=0)
        ax.set(xlim=(low, high), xlabel=label(view.names[index], 60), ylabel="weight" if is_score else "density")
        if view.size == 1:
            legend(ax, colours)

    return plot(draw, view.name, size=(5.4, 3)) if view.size == 1 else plot(draw, "", size=(3.55, 2.2))


def bulk(law: Law, index: int) -> list[float]:
    """A range that holds nearly all of a density."""
    if each := law.normals:
        reach = 3 * np.sqrt(each.covs[:, index, index])
        return [(each.means[:, index] - reach).min(), (each.means[:, index] + reach).max()]
    points = Continuous(law.components, Chance(0)).points
    return list(np.percentile([next(points)[0] for _ in range(_DRAWS)], [0.5, 99]))
