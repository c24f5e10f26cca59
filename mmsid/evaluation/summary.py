"""The content of ``metrics.json``: each subset, their means, and all files pooled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from mmsid.errors import require
from mmsid.evaluation.curves import curves
from mmsid.evaluation.intervals import mean
from mmsid.evaluation.metrics import RATES
from mmsid.evaluation.mistakes import worst_mistakes
from mmsid.evaluation.run import LEVELS, VIDEO, Estimates, Rates, Run
from mmsid.evaluation.subsets import benchmark_of, in_order
from mmsid.io.predictions import Prediction

FORMAT = 1
Reported = Mapping[str, Mapping[str, float]]


def summarize(
    predictions: Sequence[Prediction],
    absent: Iterable[str] = (),
    reported: Reported | None = None,
    *,
    by_score: bool = False,
    quick: bool = False,
) -> dict[str, Any]:
    """Measure predictions. The result holds plain JSON types, with rates in percent.

    Args:
        predictions: A row for each image or frame, broken ones included.
        absent: The ``BENCHMARK`` and ``BENCHMARK/SUBSET`` names that were wanted and not found.
        reported: A paper's figures, as ``{NAME: {"acc": 96.2, "ap": 98.8}}`` for a subset, a
            benchmark or ``"mean"``. Subsets keep its order. A reported mean is left out unless
            everything that it covers was scored here.
        by_score: Whether a video's frames are averaged as scores and not as logits.
        quick: Whether to leave out the intervals, the curves and the mistakes.

    Raises:
        InputError: If no image has a score, a label is neither 0 nor 1, or a video has both.
    """
    run = Run.of(predictions, by_score)
    summary = lay_out(run, run.rates(intervals=not quick), absent, reported)
    return summary if quick else summary | describe(run)


def lay_out(
    run: Run, rates: Rates, absent: Iterable[str] = (), reported: Reported | None = None
) -> dict[str, Any]:
    """Put rates beside their counts, and add their means."""
    paper, absent = check_reported(reported), list(absent)
    names = [level + rate for level in reversed(run.levels) for rate in RATES]

    subsets: dict[str, dict[str, Any]] = {}
    members: dict[str, list[Estimates]] = defaultdict(list)
    for name in in_order(run.subsets, paper):
        subset, benchmark = run.subsets[name], benchmark_of(name)
        about = {"benchmark": benchmark, "shared_reals": bool(subset.pool)}
        subsets[name] = _figures(rates.subsets[name], names) | run.counts(subset.rows) | about
        if name in paper and name != "mean":
            subsets[name]["reported"] = paper[name]
        if benchmark:
            members[benchmark].append(rates.subsets[name])

    not_run = paper.keys() - {*subsets, *members, "mean"}
    everything = [rates.subsets[name] for name in subsets]
    broken = run.files[np.isnan(run.logits[run.files])]
    return {
        "format": FORMAT,
        "subsets": subsets,
        "benchmarks": {
            name: _mean(own, names, _under(name, absent), _under(name, not_run), paper.get(name))
            for name, own in members.items()
        },
        "mean": _mean(everything, names, bool(absent), bool(not_run), paper.get("mean")),
        "all": _figures(rates.pooled, names) | run.counts(run.files),
        "absent": absent,
        "broken": [_failure(run.rows[index]) for index in broken],
    }


def describe(run: Run) -> dict[str, Any]:
    """How frames became videos, and the curves and mistakes of all videos, or else all images."""
    frames = run.scored_videos.frames
    labels, logits, _ = run.sample(run.files, VIDEO if len(frames) else "")
    shown = {"curves": curves(labels, logits), "mistakes": worst_mistakes(run)}
    if not len(frames):
        return shown
    sizes = {"min": int(frames.min()), "median": float(np.median(frames)), "max": int(frames.max())}
    return {
        "frames_per_video": sizes,
        "video_average": "score" if run.by_score else "logit",
        **shown,
    }


def check_reported(reported: Reported | None) -> dict[str, dict[str, float]]:
    """Return a paper's figures as plain dicts, or say which of them cannot be used."""
    reported = reported or {}
    require(isinstance(reported, Mapping), "reported must map names to figures.")
    known = {level + rate for level in LEVELS for rate in RATES}
    for name, figures in reported.items():
        require(
            isinstance(figures, Mapping)
            and all(
                rate in known and isinstance(value, Real) and 0 <= float(value) <= 100
                for rate, value in figures.items()
            ),
            f"reported[{name!r}] must map some of {', '.join(RATES)}, with or without {VIDEO} "
            f"before them, to percentages, not {figures!r}.",
        )
    return {
        name: {rate: float(value) for rate, value in figures.items()}
        for name, figures in reported.items()
    }


def _figures(estimates: Estimates, names: list[str]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name in names:
        estimate = estimates.get(name)
        figures[name] = estimate.value if estimate else None
        if not name.endswith("ece"):
            figures[f"{name}_ci"] = estimate.interval() if estimate else None
    return figures


def _mean(
    subsets: list[Estimates],
    names: list[str],
    absent: bool,
    not_run: bool,
    reported: dict[str, float] | None,
) -> dict[str, Any]:
    """Each rate's unweighted mean over the subsets that define it, and what it leaves out."""
    defined = {name: [subset[name] for subset in subsets if name in subset] for name in names}
    averaged = {name: len(estimates) for name, estimates in defined.items()}
    entry = _figures({name: mean(found) for name, found in defined.items() if found}, names)
    complete = not absent and averaged["acc"] == len(subsets)
    entry |= {"subsets": len(subsets), "averaged": averaged, "complete": complete}
    if (
        reported
        and complete
        and not not_run
        and all(averaged.get(r) == len(subsets) for r in reported)
    ):
        entry["reported"] = reported
    return entry


def _failure(row: Prediction) -> dict[str, str]:
    return {"path": row.path, "error": row.error} | ({"video": row.video} if row.video else {})


def _under(benchmark: str, names: Iterable[str]) -> bool:
    return any(benchmark in (name, benchmark_of(name)) for name in names)
