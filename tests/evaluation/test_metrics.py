import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid.evaluation.metrics import RATES
from mmsid.io.predictions import Prediction

# Few distinct values, so that most draws have ties.
LOGITS = st.lists(st.sampled_from([-900.0, -1.5, 0.0, 1e-30, 2.0, 50.0, 60.0]), min_size=1)


def measure(reals, fakes):
    labels = np.array([0] * len(reals) + [1] * len(fakes))
    return {name: rate(labels, np.array(reals + fakes)) for name, rate in RATES.items()}


@given(LOGITS, LOGITS)
def test_every_rate_equals_its_definition(reals, fakes):
    right_reals = sum(Prediction("", 0, "", x).verdict == "real" for x in reals)
    right_fakes = sum(Prediction("", 1, "", x).verdict == "fake" for x in fakes)
    wins = [(fake > real) + (fake == real) / 2 for fake in fakes for real in reals]
    precisions = [sum(x >= at for x in fakes) / sum(x >= at for x in reals + fakes) for at in fakes]
    assert measure(reals, fakes) == pytest.approx(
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
