"""Intervals keep their stated rate, and resample what belongs together as one."""

import numpy as np
import pytest
from scipy.stats import beta, bootstrap, norm
from sklearn.metrics import roc_auc_score

from mmsid.evaluation.intervals import Sample, estimate
from mmsid.evaluation.summary import summarize
from mmsid.io.predictions import Prediction

SEEDS = ("reals", "fakes")


def draw(rng, videos, gap, frames=1):
    """Logits of unit variance, four fifths of which a video's frames share."""
    units = np.arange(2 * videos).repeat(frames)
    labels = units // videos
    noise = 2 * rng.normal(size=2 * videos)[units] + rng.normal(size=len(units))
    return Sample(labels, gap * (labels - 0.5) + noise / np.sqrt(5), units)


def truth(gap):
    """The rates of two normal classes of one size."""
    thresholds = np.linspace(-6, 9, 30001)
    fpr, tpr = norm.sf(thresholds + gap / 2), norm.sf(thresholds - gap / 2)
    precision = tpr / (tpr + fpr)
    rates = {
        **dict.fromkeys(("acc", "balanced_acc", "real_acc", "fake_acc"), norm.cdf(gap / 2)),
        "auc": norm.cdf(gap / np.sqrt(2)),
        "ap": -np.trapezoid(precision, tpr),
        "eer": norm.sf(gap / 2),
        **{f"tpr_at_fpr_{x}": norm.cdf(gap + norm.ppf(x / 100)) for x in (0.1, 1, 5)},
        **{f"recall_at_precision_{x}": tpr[precision >= x / 100].max() for x in (95, 98, 99)},
    }
    return {name: 100 * rate for name, rate in rates.items()}


def holds(estimate, value):
    low, high = estimate.interval()
    return low <= value <= high


@pytest.mark.parametrize(
    ("videos", "gap", "frames", "most"),
    [(10, 3, 1, 1), (60, 1.5, 1, 0.995), (30, 1.5, 20, 0.995), (2000, 2.5, 1, 0.985)],
    ids=["often perfect", "images", "frames of videos", "grouped and merged"],
)
def test_intervals_hold_the_truth_95_times_in_100(videos, gap, frames, most):
    rng, true = np.random.default_rng(0), truth(gap)
    trials = [estimate(draw(rng, videos, gap, frames), (str(i),) * 2) for i in range(200)]
    covered = {
        name: np.mean([holds(trial[name], true[name]) for trial in trials])
        for name in true.keys() & trials[0].keys()
    }
    assert min(covered.values()) >= 0.9  # Three standard errors under 0.95.
    assert 0.94 <= np.mean([covered[name] for name in ("acc", "auc", "ap", "eer")]) <= most


def test_a_paired_interval_holds_the_difference_and_is_narrower_than_either_runs():
    rng, change = np.random.default_rng(0), truth(1.3)["auc"] - truth(1)["auc"]
    covered = []
    for _ in range(150):
        a = draw(rng, 150, 1)
        shared = 0.95 * (a.logits - (a.labels - 0.5)) + rng.normal(0, np.sqrt(1 - 0.95**2), 300)
        b = a._replace(logits=shared + 1.3 * (a.labels - 0.5))
        old, new = (estimate(sample, SEEDS)["auc"] for sample in (a, b))
        covered.append(holds(new.minus(old), change))
    assert np.mean(covered) >= 0.93
    assert np.ptp(new.minus(old).interval()) < 0.7 * np.ptp(new.interval())


@pytest.mark.parametrize("size", [2, 10, 500])
def test_a_perfect_result_leaves_the_room_that_clopper_and_pearson_do(size):
    rates = estimate(draw(np.random.default_rng(0), size, 50), SEEDS)
    low, high = rates["acc"].interval()
    assert high == rates["acc"].value == 100
    assert 100 - low == pytest.approx(100 * (1 - beta.ppf(0.025, 2 * size, 1)), rel=0.2)
    assert rates["auc"].interval()[0] < low
    assert rates["eer"].interval()[1] > 0


def test_many_rows_give_scipys_bootstrap_interval():
    sample = draw(np.random.default_rng(0), 1500, 1)
    classes = sample.logits.reshape(2, -1)

    def auc(reals, fakes):
        return 100 * roc_auc_score(sample.labels, np.r_[reals, fakes])

    plain = bootstrap(classes, auc, n_resamples=600, method="percentile", rng=0)
    ours = estimate(sample, SEEDS)["auc"].interval()
    assert ours == pytest.approx(plain.confidence_interval, abs=0.35)


def rows(subset, label, logits, frames=1):
    return [
        Prediction(f"{subset}/{label}/{i}/{frame}", label, subset, x, video=f"{label}/{i}")
        for i, x in enumerate(logits)
        for frame in range(frames)
    ]


def test_copies_of_a_frame_add_no_certainty():
    reals, fakes = draw(np.random.default_rng(0), 30, 1).logits.reshape(2, -1)
    pooled = summarize(rows("a", 0, reals, frames=9) + rows("a", 1, fakes, frames=9))["all"]
    assert pooled["auc_ci"] == pytest.approx(pooled["video_auc_ci"])


def test_shared_reals_do_not_average_out_in_a_mean():
    reals, fakes = draw(np.random.default_rng(0), 40, 1).logits.reshape(2, -1)
    methods = [row for name in "abcdef" for row in rows(name, 1, fakes)]
    shared = summarize(rows("*", 0, reals) + methods)
    assert shared["mean"]["real_acc_ci"] == pytest.approx(shared["subsets"]["a"]["real_acc_ci"])
    assert np.ptp(shared["mean"]["fake_acc_ci"]) < 0.6 * np.ptp(
        shared["subsets"]["a"]["fake_acc_ci"]
    )
