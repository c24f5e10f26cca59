"""The rates of a stress test, from the logits of each file's versions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmsid.evaluation.intervals import estimate
from mmsid.evaluation.run import Run
from mmsid.evaluation.summary import lay_out
from mmsid.evaluation.sweeps import Sweep

RATES = ("auc", "ap", "acc", "balanced_acc", "real_acc", "fake_acc")


def measure_sweeps(
    clean: Run, sweeps: Sequence[Sweep], logits: np.ndarray, padded: np.ndarray
) -> dict[str, Any]:
    """The ``clean`` and ``sweeps`` of ``stress.json``, over videos if the run has any.

    Args:
        clean: The unperturbed run.
        sweeps: What was swept.
        logits: A row for each of the run's, and a column for each version, the clean one first.
        padded: Whether each of these was padded.
    """
    points = (
        _rates(replace(clean, logits=column.astype(float), padded=was_padded))
        for column, was_padded in zip(logits.T, padded.T, strict=True)
    )
    return {
        "clean": next(points),
        "sweeps": [
            sweep.about() | {"points": [{"strength": s, **next(points)} for s in sweep.strengths]}
            for sweep in sweeps
        ],
    }


def _rates(run: Run) -> dict[str, Any]:
    """Those of all files with intervals, and the means over subsets, which papers give, without."""
    level = run.levels[-1]
    rates = run.rates(intervals=False)
    pooled = estimate(run.sample(run.files, level), seeds=_seeds(run))
    rates = rates._replace(pooled={level + name: rate for name, rate in pooled.items()})
    summary = lay_out(run, rates)
    every, mean = summary["all"], summary["mean"]
    return {
        **{name + end: every[level + name + end] for name in RATES for end in ("", "_ci")},
        "mean": {name: mean[level + name] for name in RATES},
        "padded": every["padded_real"] + every["padded_fake"],
    }


def _seeds(run: Run) -> tuple[str, str]:
    """Those of ``Run.rates``, so that the clean run has the interval of its summary."""
    (name, subset), *others = run.subsets.items()
    return ("", "") if others or len(run.files) < len(run.rows) else (subset.pool or name, name)
