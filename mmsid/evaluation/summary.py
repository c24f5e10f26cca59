"""The content of ``metrics.json``: each subset, their means, and all files pooled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np

from mmsid.errors import InputError, require, some
from mmsid.evaluation.metrics import RATES
from mmsid.evaluation.subsets import benchmark_of, group_subsets, in_order
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.io.predictions import Prediction

FORMAT = 1
Reported = Mapping[str, Mapping[str, float]]


def summarize(
    predictions: Sequence[Prediction],
    absent: Iterable[str] = (),
    reported: Reported | None = None,
) -> dict[str, Any]:
    """Measure predictions. The result holds plain JSON types, with rates in percent.

    Args:
        predictions: A row for each image, broken ones included.
        absent: The ``BENCHMARK`` and ``BENCHMARK/SUBSET`` names that were wanted and not found.
        reported: A paper's figures, as ``{NAME: {"acc": 96.2, "ap": 98.8}}`` for a subset, a
            benchmark or ``"mean"``. Subsets keep its order. A reported mean is left out unless
            everything that it covers was scored here.

    Raises:
        InputError: If no image has a score, or a label is neither 0 nor 1.
    """
    paper, absent = check_reported(reported), list(absent)
    rows = [row.checked() for row in predictions]
    files = _each_file_once(rows)
    _check_scored(files)

    groups = group_subsets(rows)
    subsets: dict[str, dict[str, Any]] = {}
    members: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for name in in_order(groups, paper):
        benchmark = benchmark_of(name)
        about = {"benchmark": benchmark, "shared_reals": groups[name].shared_reals}
        subsets[name] = _measure(groups[name].rows) | about
        if name in paper and name != "mean":
            subsets[name]["reported"] = paper[name]
        if benchmark:
            members[benchmark].append(subsets[name])

    not_run = paper.keys() - {*subsets, *members, "mean"}
    benchmarks = {
        name: _mean(entries, _under(name, absent), _under(name, not_run), paper.get(name))
        for name, entries in members.items()
    }
    return {
        "format": FORMAT,
        "subsets": subsets,
        "benchmarks": benchmarks,
        "mean": _mean(list(subsets.values()), bool(absent), bool(not_run), paper.get("mean")),
        "all": _measure(files),
        "absent": absent,
        "broken": [{"path": row.path, "error": row.error} for row in files if row.error],
    }


def check_reported(reported: Reported | None) -> dict[str, dict[str, float]]:
    """Return a paper's figures as plain dicts, or say which of them cannot be used."""
    reported = reported or {}
    require(isinstance(reported, Mapping), "reported must map names to figures.")
    for name, figures in reported.items():
        require(
            isinstance(figures, Mapping)
            and all(
                rate in RATES and isinstance(value, Real) and 0 <= float(value) <= 100
                for rate, value in figures.items()
            ),
            f"reported[{name!r}] must map some of {', '.join(RATES)} to percentages, "
            f"not {figures!r}.",
        )
    return {
        name: {rate: float(value) for rate, value in figures.items()}
        for name, figures in reported.items()
    }


def _each_file_once(rows: list[Prediction]) -> list[Prediction]:
    """Drop the repeats of a file that several subsets list. Rows with no path all stay."""
    return list({(row.path or index, row.label): row for index, row in enumerate(rows)}.values())


def _check_scored(files: list[Prediction]) -> None:
    require(files, "There are no predictions to measure.")
    if wrong := [f"{row.path} has {row.label!r}" for row in files if row.label not in (REAL, FAKE)]:
        raise InputError(f"A label must be {REAL} (real) or {FAKE} (fake), but {some(wrong, 3)}.")
    if all(row.error for row in files):
        failures = [f"{row.path} ({row.error})" for row in files]
        raise InputError(f"No image could be scored: {some(failures, 3)}.")


def _measure(rows: list[Prediction]) -> dict[str, Any]:
    """The rates and the counts of one group of rows."""
    labels = np.array([row.label for row in rows], dtype=np.int8)
    logits = np.array([row.logit for row in rows], dtype=float)
    padded = np.array([row.padded for row in rows], dtype=bool)
    scored = ~np.isnan(logits)
    rates = {name: rate(labels[scored], logits[scored]) for name, rate in RATES.items()}
    return rates | {
        prefix + name: int(np.count_nonzero(labels[chosen] == label))
        for prefix, chosen in (("", scored), ("broken_", ~scored), ("padded_", scored & padded))
        for label, name in enumerate(CLASSES)
    }


def _mean(
    subsets: list[dict[str, Any]], absent: bool, not_run: bool, reported: dict[str, float] | None
) -> dict[str, Any]:
    """Each rate's unweighted mean over the subsets that define it, and what it leaves out."""
    defined = {rate: [s[rate] for s in subsets if s[rate] is not None] for rate in RATES}
    averaged = {rate: len(values) for rate, values in defined.items()}
    mean: dict[str, Any] = {rate: fmean(v) if v else None for rate, v in defined.items()}
    complete = not absent and averaged["acc"] == len(subsets)
    mean |= {"subsets": len(subsets), "averaged": averaged, "complete": complete}
    if reported and complete and not not_run and all(averaged[r] == len(subsets) for r in reported):
        mean["reported"] = reported
    return mean


def _under(benchmark: str, names: Iterable[str]) -> bool:
    return any(benchmark in (name, benchmark_of(name)) for name in names)
