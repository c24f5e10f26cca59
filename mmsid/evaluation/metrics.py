"""Metrics on plain arrays of labels and logits, in percent. Fake is the positive class.

Ranking uses logits, since the scores of a confident model round to 1 and tie. All rates but the
calibration error are read off a :class:`Curve`, so a result and its resamples share one formula.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mmsid.io.labels import FAKE, REAL
from mmsid.io.predictions import is_fake

PRECISIONS = {f"recall_at_precision_{percent}": percent for percent in (95, 98, 99)}
FALSE_POSITIVES = {f"tpr_at_fpr_{percent}": percent for percent in (0.1, 1, 5)}
RATES = (
    *("acc", "balanced_acc", "real_acc", "fake_acc", "ap", "auc"),
    *(*PRECISIONS, *FALSE_POSITIVES, "eer", "ece"),
)
BINS = 10


class Curve(NamedTuple):
    """How much of each class is called fake as the threshold falls, for several weightings.

    Attributes:
        reals: A row a weighting, rising from 0 to the number of reals.
        fakes: The same for fakes.
        verdict: The column at which a score over 0.5 is called fake.
        merged: For each step, whether it spans several logits, so that thresholds lie within it.
    """

    reals: np.ndarray
    fakes: np.ndarray
    verdict: int
    merged: np.ndarray


def measure(labels: np.ndarray, logits: np.ndarray) -> dict[str, float | None]:
    """Every rate in ``RATES``; ``None`` where the labels leave it undefined."""
    counts = np.bincount(labels, minlength=2).tolist()
    rates = {name: float(x[0]) for name, x in read_rates(trace(labels, logits), *counts).items()}
    if all(counts):
        rates["ece"] = calibration_error(labels, logits)
    return {name: rates.get(name) for name in RATES}


def trace(labels: np.ndarray, logits: np.ndarray) -> Curve:
    """The exact curve, with a step for each distinct logit."""
    values, steps = np.unique(-logits, return_inverse=True)
    reals, fakes = (
        np.bincount(steps[labels == label] + 1, minlength=len(values) + 1).cumsum()[None]
        for label in (REAL, FAKE)
    )
    return Curve(reals, fakes, int(is_fake(-values).sum()), np.zeros(len(values), bool))


def read_rates(curve: Curve, reals: int, fakes: int) -> dict[str, np.ndarray]:
    """Each weighting's value of the rates that so many reals and fakes define."""
    fp, tp = curve.reals, curve.fakes
    right_reals, right_fakes = reals - fp[:, curve.verdict], tp[:, curve.verdict]
    rates = {}
    if reals or fakes:
        rates["acc"] = (right_reals + right_fakes) / (reals + fakes)
    if reals:
        rates["real_acc"] = right_reals / reals
    if fakes:
        rates["fake_acc"] = right_fakes / fakes
    if reals and fakes:
        called, found = fp + tp, np.diff(tp)
        precision = tp[:, 1:] / np.maximum(called[:, 1:], np.finfo(float).tiny)
        rates["balanced_acc"] = (rates["real_acc"] + rates["fake_acc"]) / 2
        rates["ap"] = np.vecdot(found, precision) / fakes
        rates["auc"] = 1 - np.vecdot(found, fp[:, 1:] + fp[:, :-1]) / (2 * reals * fakes)
        for name, percent in PRECISIONS.items():
            rates[name] = _most(tp, 100 * tp - percent * called, curve.merged) / fakes
        for name, limit in FALSE_POSITIVES.items():
            if limit * reals >= 100:  # With fewer, one false positive is already too many.
                rates[name] = _most(tp, limit * reals - 100 * fp, curve.merged) / fakes
        misses_over_alarms = (fakes - tp) * reals - fp * fakes
        rates["eer"] = 1 - _most(tp, misses_over_alarms, np.ones_like(curve.merged)) / fakes
    return {name: 100 * rate.clip(0, 1) for name, rate in rates.items()}


def _most(found: np.ndarray, slack: np.ndarray, divisible: np.ndarray) -> np.ndarray:
    """The most fakes found while ``slack`` is not negative, part way along divisible steps."""
    rows, end = np.arange(len(found)), len(divisible)
    last = end - np.argmax(slack[:, ::-1] >= 0, axis=1)
    beyond = np.minimum(last + 1, end)
    left, spent = slack[rows, last], slack[rows, last] - slack[rows, beyond]
    part = divisible[beyond - 1] * left / np.where(spent > 0, spent, np.inf)
    return found[rows, last] + part * (found[rows, beyond] - found[rows, last])


def calibration_error(labels: np.ndarray, logits: np.ndarray) -> float:
    """The gap between a bin's mean score and its share of fakes, averaged over the images."""
    _, fakes, expected = bin_scores(labels, logits)
    return 100 * float(np.abs(fakes - expected).sum()) / len(labels)


def bin_scores(labels: np.ndarray, logits: np.ndarray, bins: int = BINS) -> list[np.ndarray]:
    """The reals, the fakes and the sum of the scores in equal bins that hold their upper edge."""
    scores = expit(logits)
    # A score on an edge, such as 0.3, stays on it when it has been through a logit and back.
    places = np.searchsorted(np.arange(1, bins) / bins + 1e-12, scores)
    order = np.argsort(scores)  # The sums must not depend on the order of the rows.
    weights = (labels == REAL, labels == FAKE, scores)
    return [np.bincount(places[order], each[order], bins) for each in weights]
