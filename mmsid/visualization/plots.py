"""The report's plots, as points in a square of 100 whose origin is at the top left."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mmsid.io.labels import CLASSES

Points = Sequence[Sequence[float]]
STYLES = ("one", "two", "three", "four", "five", "six")
_PERCENT = tuple((x, str(x)) for x in range(0, 101, 25))


class Line(NamedTuple):
    """A line, and the outline of its interval. One without a name is left out of the legend."""

    name: str
    style: str
    points: Points
    band: Points = ()


class Plot(NamedTuple):
    """A plot whose y axis goes from 0 to ``top`` percent. ``ticks`` places the labels of x."""

    title: str
    x: str
    y: str
    lines: list[Line]
    top: int = 100
    diagonal: bool = False
    dots: bool = False
    ticks: Sequence[tuple[float, str]] = _PERCENT
    guides: Sequence[Line] = ()


def build_plots(runs: Mapping[str, Mapping[str, Points]]) -> list[Plot]:
    """The plots of one or two runs' ``curves``, by the runs' names. Empty ones are left out."""

    def together(curve: str) -> list[Line]:
        return [
            Line(name, style, placed(curves[curve]))
            for (name, curves), style in zip(runs.items(), STYLES, strict=False)
            if curve in curves
        ]

    plots = [
        Plot("ROC", "False-positive rate (%)", "Fakes found (%)", together("roc"), diagonal=True),
        Plot("Precision and recall", "Recall (%)", "Precision (%)", together("precision_recall")),
        *(_histogram(name, curves) for name, curves in runs.items()),
        Plot(
            "Reliability",
            "Mean score (%)",
            "Share of fakes (%)",
            together("reliability"),
            diagonal=True,
            dots=True,
        ),
    ]
    return [plot for plot in plots if plot.lines]


def _histogram(run: str, curves: Mapping[str, Points]) -> Plot:
    bars = {name: curves.get(f"{name}_scores", ()) for name in CLASSES}
    top = 20 * math.ceil(max((y for points in bars.values() for _, y in points), default=0) / 20)
    lines = [
        Line(name, f"{style} filled", placed(bars[name], top))
        for name, style in zip(CLASSES, STYLES, strict=False)
        if bars[name]
    ]
    title = f"Scores of {run}" if run else "Scores"
    return Plot(title, "Score (%)", "Share of the class (%)", lines, top)


def placed(points: Points, top: int = 100) -> Points:
    """Points in percent, as the square draws them."""
    return [(x, round(100 - 100 * y / top, 2)) for x, y in points]
