"""The thresholds' stated rates, by simulation, and the temperature against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

from mmsid import InputError
from mmsid.evaluation import calibration
from mmsid.evaluation.calibration import allowed_errors, fit, fit_temperature, needed

rates, confidences = st.floats(0.001, 0.5), st.floats(0.5, 0.999)
logits = st.lists(st.floats(-50, 50, width=32), min_size=5, max_size=40).map(np.array)


@given(rates, confidences)
def test_the_count_that_is_asked_for_is_the_least_that_does(rate, confidence):
    count = needed(rate, confidence)
    assert allowed_errors(count, rate, confidence) >= 0
    assert allowed_errors(count - 1, rate, confidence) == -1


def test_the_counts_are_those_of_wilks():
    assert [needed(rate, 0.95) for rate in (0.05, 0.02, 0.01, 0.001)] == [59, 149, 299, 2995]
    with pytest.raises(InputError, match="149 are needed, not 148"):
        fit(np.zeros(148), np.zeros(0), 0.02, 0.05, 0.95)


@given(st.integers(1, 3000), rates, confidences)
def test_the_errors_allowed_are_the_most_that_clopper_and_pearson_allow(count, rate, confidence):
    def bound(errors):
        test = stats.binomtest(errors, count, alternative="less")
        return test.proportion_ci(confidence).high

    errors = allowed_errors(count, rate, confidence)
    assert errors < 0 or bound(errors) <= rate + 1e-9
    assert bound(errors + 1) > rate - 1e-9


@pytest.mark.parametrize(
    ("reals", "fakes", "count", "least"),
    [
        (stats.norm(-1), stats.norm(1), 59, 0.03),
        (stats.t(3, -2), stats.gumbel_l(2), 400, 0.02),
        (stats.binom(20, 0.4, -10), stats.binom(20, 0.6, -10), 100, 0.001),
        (stats.norm(-4), stats.norm(4), 59, 0),
    ],
    ids=["fewest", "heavy tails", "ties", "separated"],
)
def test_both_rates_hold_as_often_as_stated_and_not_far_more_often(reals, fakes, count, least):
    rng, trials = np.random.default_rng(0), 1500
    samples = (each.rvs((trials, count), random_state=rng) for each in (reals, fakes))
    fits = np.array([fit(*pair, 0.05, 0.08, 0.95, 1e-4) for pair in zip(*samples, strict=True)])
    fake_above, real_up_to = fits[:, 1:].T * fits[:, 0]
    failures = np.mean(reals.sf(fake_above) > 0.05), np.mean(fakes.cdf(real_up_to) > 0.08)
    assert least <= max(failures) <= stats.binom.ppf(0.99, trials, 0.05) / trials


def test_rounding_carries_no_tie_across_a_threshold():
    reals, fakes = np.repeat([-3.0, 2.0], 50), np.repeat([-1.0, 6.0], 50)
    temperature, fake_above, real_up_to = fit(reals, fakes, 0.05, 0.05, 0.95, noise=1e-4)
    assert 2.0003 < fake_above * temperature < 2.001
    assert -1.001 < real_up_to * temperature < -1.0003


@given(logits, logits)
def test_thresholds_never_cross_and_keep_the_errors_allowed(reals, fakes):
    fakes = fakes + max(reals.mean() - fakes.mean(), 0) + 0.1
    temperature, fake_above, real_up_to = fit(reals, fakes, 0.4, 0.4, 0.9, noise=1e-4)
    assert temperature > 0
    assert real_up_to <= fake_above
    assert (reals / temperature > fake_above).sum() <= allowed_errors(len(reals), 0.4, 0.9)
    assert (fakes / temperature <= real_up_to).sum() <= allowed_errors(len(fakes), 0.4, 0.9)


@pytest.mark.parametrize(("gap", "counts"), [(2, (300, 40)), (30, (20, 20))])
def test_the_temperature_is_a_balanced_logistic_regression_on_smoothed_labels(gap, counts):
    rng = np.random.default_rng(1)
    reals, fakes = rng.normal(-gap, 3, counts[0]), rng.normal(gap, 3, counts[1])
    doubt, x = 1 / (min(counts) + 2), np.r_[reals, fakes]
    share, weight = np.repeat([doubt, 1 - doubt], counts), np.repeat(1 / np.array(counts), counts)
    oracle = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(
        np.r_[x, x][:, None],
        np.repeat([1, 0], len(x)),
        np.r_[share * weight, (1 - share) * weight],
    )
    assert fit_temperature(reals, fakes) == pytest.approx(1 / oracle.coef_.item(), rel=1e-4)


def test_the_temperature_stops_at_its_limits():
    low, high = calibration.TEMPERATURES
    assert fit_temperature(np.full(9, -1e-6), np.full(9, 1e-6)) == low
    assert fit_temperature(np.full(9, -20.0), np.full(9, -19.9)) == high


@pytest.mark.parametrize("fakes", [-1.0, 1.0])
def test_a_model_no_better_than_chance_is_refused(fakes):
    with pytest.raises(InputError, match="no positive temperature"):
        fit_temperature(np.ones(9), np.full(9, fakes))
