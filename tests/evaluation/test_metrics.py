import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from mmsid.evaluation.metrics import RATES
from mmsid.evaluation.metrics import measure as measure_arrays
from mmsid.io.predictions import Prediction

# Few distinct values, so that most draws have ties.
LOGITS = st.lists(st.sampled_from([-900.0, -1.5, 0.0, 1e-30, 2.0, 50.0, 60.0]), min_size=1)


def measure(reals, fakes):
    labels = np.array([0] * len(reals) + [1] * len(fakes), dtype=int)
    return measure_arrays(labels, np.array(reals + fakes))


@given(LOGITS, LOGITS)
def test_every_rate_equals_its_definition(reals, fakes):
    right_reals = sum(Prediction("", 0, "", x).verdict == "real" for x in reals)
    right_fakes = sum(Prediction("", 1, "", x).verdict == "fake" for x in fakes)
    wins = [(fake > real) + (fake == real) / 2 for fake in fakes for real in reals]
    precisions = [sum(x >= at for x in fakes) / sum(x >= at for x in reals + fakes) for at in fakes]
    rates = measure(reals, fakes)
    assert {name: rates[name] for name in RATES[:6]} == pytest.approx(
        {
            "acc": 100 * (right_reals + right_fakes) / len(reals + fakes),
            "balanced_acc": 50 * (right_reals / len(reals) + right_fakes / len(fakes)),
            "real_acc": 100 * right_reals / len(reals),
            "fake_acc": 100 * right_fakes / len(fakes),
            "ap": 100 * np.mean(precisions),
            "auc": 100 * np.mean(wins),
        }
    )


def test_scores_that_round_to_one_still_rank():
    rates = measure([50.0, 51.0], [60.0, 61.0])
    assert (rates["auc"], rates["ap"], rates["acc"]) == (100, 100, 50)


def test_a_constant_model_shows_50_on_unequal_classes():
    rates = measure([3.0], [3.0] * 9)
    assert (rates["balanced_acc"], rates["auc"], rates["acc"]) == (50, 50, 90)


@pytest.mark.parametrize(
    ("reals", "fakes", "defined"),
    [
        ([-1.0, 1.0], [], {"acc": 50, "real_acc": 50}),
        ([], [-1.0], {"acc": 0, "fake_acc": 0}),
        ([], [], {}),
    ],
)
def test_what_a_missing_class_leaves_undefined_is_none(reals, fakes, defined):
    assert measure(reals, fakes) == dict.fromkeys(RATES) | defined


@given(st.integers(0, 1000), st.sampled_from([0, 1, 8]), st.sampled_from([1000, 1234, 3000]))
def test_operating_points_equal_scikit_learns_curves(seed, decimals, reals):
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1], [reals, 700])
    logits = rng.normal(rng.uniform(0, 2) * (2 * labels - 1)).round(decimals)
    fpr, tpr, _ = metrics.roc_curve(labels, logits, drop_intermediate=False)
    precision, recall, _ = metrics.precision_recall_curve(labels, logits)
    shares, scores = calibration_curve(labels, expit(logits), n_bins=10)
    sizes = np.histogram(-expit(logits), np.linspace(-1, 0, 11))[0][::-1]
    way = np.arange(len(fpr))
    crossing = brentq(lambda at: np.interp(at, way, fpr + tpr - 1), 0, way[-1])
    expected = {
        "acc": metrics.accuracy_score(labels, logits > 0),
        "balanced_acc": metrics.balanced_accuracy_score(labels, logits > 0),
        "ap": metrics.average_precision_score(labels, logits),
        "auc": metrics.roc_auc_score(labels, logits),
        "eer": np.interp(crossing, way, fpr),
        "ece": np.average(abs(shares - scores), weights=sizes[sizes > 0]),
        **{f"tpr_at_fpr_{x}": tpr[fpr <= x / 100].max() for x in (0.1, 1, 5)},
        **{f"recall_at_precision_{x}": recall[precision >= x / 100].max() for x in (95, 98, 99)},
    }
    rates = measure_arrays(labels, logits)
    assert {name: rates[name] / 100 for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("percent", "needed"), [(0.1, 1000), (1, 100), (5, 20)])
def test_a_false_positive_rate_needs_enough_reals_to_allow_one(percent, needed):
    name = f"tpr_at_fpr_{percent}"
    assert measure([2.0] + [-1.0] * (needed - 2), [1.0])[name] is None
    assert measure([2.0] + [-1.0] * (needed - 1), [1.0])[name] == 100


@pytest.mark.parametrize(("fake", "eer"), [(2.0, 0), (1.0, 50), (0.0, 100)])
def test_the_equal_error_rate_at_its_extremes(fake, eer):
    assert measure([1.0] * 3, [fake] * 2)["eer"] == eer
