import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from mmsid.evaluation.audit.classifier import AUC, cross_validate
from mmsid.evaluation.audit.properties import properties
from mmsid.evaluation.audit.scan import RECORD
from mmsid.evaluation.audit.shortcuts import compare_classes, draw

PROPERTIES = properties((256, 256))


def records(count, **columns):
    made = np.zeros(2 * count, RECORD)
    made["label"][count:] = 1
    for name, values in ({"container": "PNG", "width": 512, "height": 512} | columns).items():
        made[name] = values
    return made


@pytest.mark.parametrize("count", [7, 30])
def test_fair_sets_seldom_raise_an_alarm(count):
    rng = np.random.default_rng(count)
    labels = np.arange(2 * count) % 2
    aucs = [cross_validate(rng.integers(9, size=(2 * count, 3)), labels) for _ in range(60)]
    lows, highs = np.transpose([auc.interval() for auc in aucs])
    assert np.sum(lows > 60) <= 1
    assert np.sum((lows > 50) | (highs < 50)) <= 6


def test_the_auc_of_one_flag_is_its_balanced_accuracy():
    flags = np.r_[np.arange(1000) < 100, np.arange(200) < 140]
    auc = cross_validate(flags[:, None], np.arange(1200) >= 1000)
    assert auc == (pytest.approx((90 + 70) / 2), 1000, 200)


@given(st.floats(0, 100), st.integers(5, 10_000), st.integers(5, 10_000))
def test_an_interval_holds_its_auc_and_narrows_with_more_files(value, reals, fakes):
    low, high = AUC(value, reals, fakes).interval()
    inner = AUC(value, 4 * reals, 4 * fakes).interval()
    assert 0 <= low <= inner[0] <= value + 1e-9
    assert value - 1e-9 <= inner[1] <= high <= 100
    assert high - low > 0.01


@pytest.mark.parametrize("count", range(5, 12))
def test_a_perfect_split_counts_only_where_chance_would_hardly_give_it(count):
    entry = compare_classes(records(count, width=np.repeat([300, 400], count)), PROPERTIES)
    assert entry["auc"] == 100
    assert entry["shortcut"] == (binomtest(2 * count, 2 * count).pvalue < 2e-4)


def test_properties_that_tell_only_together_are_a_shortcut_too():
    flags = np.arange(200) % 2
    widths = 300 + 100 * (flags ^ (np.arange(200) >= 100))
    entry = compare_classes(records(100, earlier_jpeg=flags, width=widths), PROPERTIES)
    assert (entry["shortcut"], entry["causes"]) == (True, [])


def test_aligned_pairs_of_many_sizes_are_fair_until_their_containers_differ():
    widths = np.tile(np.random.default_rng(0).integers(256, 2000, 100), 2)
    assert not compare_classes(records(100, width=widths), PROPERTIES)["shortcut"]
    mixed = records(100, width=widths, container=np.repeat(["JPEG", "PNG"], 100))
    assert compare_classes(mixed, PROPERTIES)["causes"] == ["container"]


def test_judging_many_sets_takes_stronger_evidence():
    few = records(8, width=np.repeat([300, 400], 8))
    assert [compare_classes(few, PROPERTIES, n)["shortcut"] for n in (1, 50)] == [True, False]


def test_any_start_of_a_draw_holds_both_classes():
    labels = np.arange(1000) >= 990
    drawn = draw(labels, 50)
    assert len(set(drawn)) == 60
    assert labels[drawn[:20]].tolist() == [False, True] * 10
