"""A temperature, and thresholds whose error rates hold at a stated confidence.

A threshold is an order statistic of its class. If ``k`` of ``n`` independent logits may lie beyond
it, the chance that its true error rate is over ``rate`` is at most ``P(Binomial(n, rate) <= k)``,
for any distribution. Ties only lower it, since a logit on the threshold is never an error.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtr, expit

from mmsid.errors import require

TEMPERATURES = (0.01, 100.0)
_TYPICAL_LOGIT = 4


class Fit(NamedTuple):
    """Logits are to be divided by ``temperature``. The thresholds apply after that."""

    temperature: float
    fake_above: float
    real_up_to: float | None


def needed(rate: float, confidence: float) -> int:
    """The fewest cases whose most extreme one bounds the error rate by ``rate``."""
    count = max(math.ceil(math.log1p(-confidence) / math.log1p(-rate)) - 1, 1)
    # Rounding must not part this from `allowed_errors`.
    return count if bdtr(0, min(count, 2**31 - 1), rate) <= 1 - confidence else count + 1


def allowed_errors(count: int, rate: float, confidence: float) -> int:
    """How many of ``count`` cases may lie beyond the threshold, or -1 if they are too few."""
    return int(np.count_nonzero(bdtr(np.arange(count), count, rate) <= 1 - confidence)) - 1


def upper_threshold(logits: np.ndarray, rate: float, confidence: float, noise: float) -> float:
    """A threshold that at most the share ``rate`` of new logits exceeds, at this confidence.

    It stands clear of the order statistic by ``noise``, relative to that logit's size plus 4, so
    that a runtime which rounds otherwise does not carry a large tie across it.
    """
    errors = allowed_errors(len(logits), rate, confidence)
    require(errors >= 0, f"{needed(rate, confidence):,} are needed, not {len(logits):,}.")
    statistic = float(np.sort(logits)[-1 - errors])
    return statistic + noise * (_TYPICAL_LOGIT + abs(statistic))


def fit_temperature(reals: np.ndarray, fakes: np.ndarray) -> float:
    """The temperature of least cross entropy, with both classes weighing the same.

    The targets are smoothed as Platt's are, so perfectly separated classes give a finite answer.
    """
    require(
        fakes.mean() > reals.mean(),
        f"The model scores these fakes no higher than these reals (mean logits {fakes.mean():.3g} "
        f"and {reals.mean():.3g}), so no positive temperature fits. Check the labels; if they are "
        "right, the model does not work on this data.",
    )
    doubt = 1 / (min(len(reals), len(fakes)) + 2)

    def slope(temperature: float) -> float:
        sides = ((reals, doubt), (fakes, 1 - doubt))
        return -sum(np.mean((expit(x / temperature) - target) * x) for x, target in sides)

    low, high = TEMPERATURES
    if slope(low) >= 0:
        return low
    return high if slope(high) <= 0 else float(brentq(slope, low, high))


def fit(
    reals: np.ndarray,
    fakes: np.ndarray,
    fpr: float,
    miss: float,
    confidence: float,
    noise: float = 0.0,
) -> Fit:
    """Fit on each class's logits. With no fakes the temperature is 1 and nothing is called real.

    The temperature keeps the logits' order, so fitting it on the same data costs the bounds
    nothing. Thresholds that would cross meet halfway, which only lowers both error rates.
    """
    fake_above = upper_threshold(reals, fpr, confidence, noise)
    if not len(fakes):
        return Fit(1.0, fake_above, None)
    # A logit on this threshold is called real, so it lies strictly under the order statistic.
    real_up_to = math.nextafter(-upper_threshold(-fakes, miss, confidence, noise), -math.inf)
    temperature = fit_temperature(reals, fakes)
    if real_up_to > fake_above:
        fake_above = real_up_to = (fake_above + real_up_to) / 2
    return Fit(temperature, fake_above / temperature, real_up_to / temperature)
