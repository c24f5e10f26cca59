"""The report's section on ``stress.json``: a plot for each perturbation, and their figures."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from typing import NamedTuple

from mmsid.io.labels import CLASSES
from mmsid.visualization.columns import Entry, stress_columns
from mmsid.visualization.plots import STYLES, Line, Plot, placed
from mmsid.visualization.results import Outline, ResultsTable, lay_out
from mmsid.visualization.text import printable

_CHANCE = 50
_MOST_LABELS = 7
_RATES = {"balanced_acc": "Bal.ACC", "auc": "AUC"}
_ABOUT = (
    "{} of {} are perturbed alike. Damage grows away from clean. Solid lines are "
    "balanced accuracy and dashed lines AUC. Bands are 95% intervals, and dotted lines mark the "
    "clean levels and chance."
)


class Stress(NamedTuple):
    about: str
    plots: list[Plot]
    table: ResultsTable


def build_stress(stress: Entry) -> Stress:
    """Lay out the content of ``stress.json``. Sweeps with one title share a plot."""
    by_title: dict[str, list[Entry]] = {}
    outline: Outline = [[("total", "clean", stress["clean"])]]
    for sweep in stress["sweeps"]:
        by_title.setdefault(sweep["title"], []).append(sweep)
        heading = ", ".join(str(sweep[key]) for key in ("title", "series") if sweep.get(key))
        outline.append([("heading", f"{heading} ({sweep['axis']})", {})])
        outline[-1] += [("subset", f"{point['strength']:g}", point) for point in sweep["points"]]
    groups = stress_columns()
    classes = " and ".join(
        f"{stress[name]:,} {name}" if name in stress else name for name in CLASSES
    )
    return Stress(
        printable(
            _ABOUT.format(
                f"{classes.capitalize()} {stress.get('unit') or 'images'}", stress["data"]
            )
        ),
        [_plot(sweeps, stress["clean"]) for sweeps in by_title.values()],
        ResultsTable(groups, lay_out(outline, groups), [], [], []),
    )


def _plot(sweeps: Sequence[Entry], clean: Entry) -> Plot:
    places = _places(sweeps)
    lone = len(sweeps) == 1
    lines, guides = [], [_level("chance", "", _CHANCE)]
    for (key, rate), colour, dash in zip(_RATES.items(), STYLES, ("", "dashed"), strict=False):
        for sweep, style in zip(sweeps, cycle([colour] if lone else STYLES)):
            rates = {None: clean} | {point["strength"]: point for point in sweep["points"]}
            points = [(x, rates[strength]) for strength, x in places.items() if strength in rates]
            name = rate if lone else "" if dash else printable(sweep.get("series") or sweep["name"])
            # The bands of several series would hide their lines.
            lines.append(_line(name, f"{style} {dash}".strip(), points, key, band=lone))
        if clean.get(key) is not None:
            guides.append(_level("", colour if lone else "", clean[key]))
    ticks = [
        (x, "clean" if strength is None else f"{strength:g}") for strength, x in places.items()
    ]
    step = math.ceil(len(ticks) / _MOST_LABELS)
    return Plot(
        printable(sweeps[0]["title"]),
        printable(sweeps[0]["axis"]),
        "Rate (%)",
        [line for line in lines if line.points],
        dots=True,
        ticks=ticks[list(places).index(None) % step :: step],
        guides=guides,
    )


def _places(sweeps: Sequence[Entry]) -> Mapping[float | None, float]:
    """Each strength's x, from the left, with None for clean.

    They are evenly spaced, since damage is not linear in any of them. A factor does harm on either
    side of 1, so clean takes that place.
    """
    orders = [[point["strength"] for point in sweep["points"]] for sweep in sweeps]
    strengths = list(dict.fromkeys(strength for order in orders for strength in order))
    falling = {later < earlier for order in orders for earlier, later in pairwise(order)}
    is_factor = sweeps[0]["axis"] == "factor"
    if is_factor or len(falling) == 1:
        strengths.sort(reverse=not is_factor and falling.pop())
    strengths.insert(bisect(strengths, 1) if is_factor else 0, None)
    steps = max(len(strengths) - 1, 1)
    return {strength: round(100 * place / steps, 2) for place, strength in enumerate(strengths)}


def _line(
    name: str, style: str, points: Sequence[tuple[float, Entry]], key: str, band: bool
) -> Line:
    known = [(x, rates[key]) for x, rates in points if rates.get(key) is not None]
    bounds = [(x, *ci) for x, rates in points if band and (ci := rates.get(f"{key}_ci"))]
    outline = [(x, low) for x, low, _ in bounds] + [(x, high) for x, _, high in reversed(bounds)]
    return Line(name, style, placed(known), placed(outline))


def _level(name: str, style: str, rate: float) -> Line:
    return Line(name, style, placed([(0, rate), (100, rate)]))
