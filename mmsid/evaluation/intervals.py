"""95% intervals, from a Bayesian bootstrap of each class in which a video moves as one.

A plain bootstrap of ten right answers gives 100% to 100%. So the lower bound is read from resamples
in which each class gains an unseen case that is scored as badly as can be, and the upper bound from
ones in which it is scored perfectly. This is how Clopper and Pearson's interval for a proportion
arises; here the unseen case weighs half an image, or half a video, in each class.

The resampling costs the same for any number of rows. A class of over ``GROUPS`` images or videos
is dealt at random into that many groups, which keeps its variance, and neighbouring logits are
merged into steps that are finest at each class's two ends.
"""

import math
import zlib
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mmsid.evaluation.metrics import Curve, measure, read_rates
from mmsid.io.labels import FAKE, REAL
from mmsid.io.predictions import is_fake

RESAMPLES = 1000
GROUPS = 1000
_STEPS_A_CLASS = 64
_UNSEEN = 0.5


class Sample(NamedTuple):
    """Scored images, frames or videos. Those with the same number in ``units`` move as one."""

    labels: np.ndarray
    logits: np.ndarray
    units: np.ndarray


class Estimate(NamedTuple):
    """A rate, and its value in each resample, pushed down and pushed up by the unseen cases."""

    value: float
    low: np.ndarray | None = None
    high: np.ndarray | None = None

    def interval(self) -> list[float] | None:
        if self.low is None or self.high is None:
            return None
        low, high = float(np.quantile(self.low, 0.025)), float(np.quantile(self.high, 0.975))
        return [min(low, self.value), max(high, self.value)]

    def minus(self, other: "Estimate") -> "Estimate":
        """The paired difference, given that both come from the same units and seeds."""
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return Estimate(self.value - other.value)
        return Estimate(self.value - other.value, self.low - other.high, self.high - other.low)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    """The mean in each resample, so that what the estimates share is not averaged away."""
    value = fmean(each.value for each in estimates)
    if estimates[0].low is None:
        return Estimate(value)
    return Estimate(value, *np.array([(each.low, each.high) for each in estimates]).mean(axis=0))


def estimate(sample: Sample, seeds: Sequence[str] | None = None) -> dict[str, Estimate]:
    """The rates that a sample defines. The calibration error is biased, and gets no interval.

    Args:
        sample: What was scored.
        seeds: A name for the reals and one for the fakes. The same units under the same name are
            resampled alike, in any subset and for any model. Without them there are no intervals.
    """
    rates = measure(sample.labels, sample.logits)
    estimates = {name: Estimate(value) for name, value in rates.items() if value is not None}
    if seeds is None or not estimates:
        return estimates
    steps, verdict, merged = _steps(sample)
    reals, fakes = (
        _resample(steps[chosen], sample.units[chosen], len(merged), f"{label} {seeds[label]}")
        for label, chosen in enumerate((sample.labels == REAL, sample.labels == FAKE))
    )
    counts = np.bincount(sample.labels, minlength=2).tolist()

    def rates_if(right: bool) -> dict[str, np.ndarray]:
        lines = _line(*reals, called=not right), _line(*fakes, called=right)
        return read_rates(Curve(*lines, verdict + 1, np.pad(merged, 1)), *counts)

    worst, best = rates_if(right=False), rates_if(right=True)
    for name in worst:
        value = estimates[name].value
        low, high = (best, worst) if name == "eer" else (worst, best)
        # Row 0 has the sample's own weights: it differs from the rate by what merging changed.
        bounds = ((side[name][1:] + (value - side[name][0])).clip(0, 100) for side in (low, high))
        estimates[name] = Estimate(value, *bounds)
    return estimates


def _steps(sample: Sample) -> tuple[np.ndarray, int, np.ndarray]:
    """Each row's step from the highest logit down, the steps over 0.5, and which are merged."""
    values, places = np.unique(-sample.logits, return_inverse=True)
    over_half = int(is_fake(-values).sum())
    starts = np.arange(len(values))
    if len(values) > 2 * _STEPS_A_CLASS:
        marks = [np.array([0, over_half])]
        for label in (REAL, FAKE):
            if len(own := np.sort(places[sample.labels == label])):
                reach = math.log(2 * len(own))
                ranks = len(own) * expit(np.linspace(-reach, reach, _STEPS_A_CLASS))
                chosen = own[ranks.astype(int)]
                # A large tie keeps a step to itself, as no threshold can part it.
                tied = np.bincount(own)[chosen] > 1
                marks += [chosen, chosen[tied] + 1, own[-1:] + 1]
        starts = np.setdiff1d(np.concatenate(marks), [len(values)])
    widths = np.diff(starts, append=len(values))
    steps = np.arange(len(starts)).repeat(widths)[places]
    return steps, int((starts < over_half).sum()), widths > 1


def _resample(
    steps: np.ndarray, units: np.ndarray, length: int, seed: str
) -> tuple[np.ndarray, np.ndarray]:
    """One class's running total over the steps and its unseen weight, which add up to its size.

    There is a row for the sample as it is, then one for each resample.
    """
    if not len(steps):
        return np.zeros((RESAMPLES + 1, length)), np.zeros((RESAMPLES + 1, 1))
    rng = np.random.default_rng(zlib.crc32(seed.encode(errors="backslashreplace")))
    distinct, units = np.unique(units, return_inverse=True)
    groups = min(len(distinct), GROUPS)
    group = (rng.permutation(len(distinct)) % groups)[units]
    table = np.bincount(group * length + steps, minlength=groups * length).reshape(groups, length)
    weights = rng.standard_exponential((RESAMPLES + 1, groups))
    unseen = rng.standard_gamma(_UNSEEN, (RESAMPLES + 1, 1)) * len(steps) / len(distinct)
    weights[0], unseen[0] = 1, 0
    running = weights @ table.cumsum(axis=1, dtype=float)
    scale = len(steps) / (running[:, -1:] + unseen)
    return running * scale, unseen * scale


def _line(running: np.ndarray, unseen: np.ndarray, called: bool) -> np.ndarray:
    """A class's half of a curve, with its unseen case called fake at any threshold, or at none."""
    first = unseen * called
    return np.hstack([np.zeros_like(first), first, running + first, running[:, -1:] + unseen])
