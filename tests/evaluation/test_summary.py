import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score

from mmsid import InputError
from mmsid.evaluation.summary import summarize
from mmsid.io.predictions import Prediction

PAPER = {name: {"acc": 90, "ap": 95} for name in ("B/z", "B/a", "B", "A/x", "A", "mean")}


def rows(subset, reals=(), fakes=()):
    """A row for each logit; None is a broken file."""
    return [
        Prediction(f"{subset}/{label}/{i}", label, subset, logit, "empty" if logit is None else "")
        for label, logits in enumerate((reals, fakes))
        for i, logit in enumerate(logits)
    ]


def perfect(*subsets):
    return [row for subset in subsets for row in rows(subset, [-1], [1])]


def counts(summary):
    return {name: (s["real"], s["fake"]) for name, s in summary["subsets"].items()}


def with_reported(summary):
    entries = summary["benchmarks"] | {"mean": summary["mean"]}
    return {name for name, entry in entries.items() if "reported" in entry}


def test_subsets_and_the_pool_equal_scikit_learn():
    rng = np.random.default_rng(0)
    reals, a, b = (list(rng.normal(at, 2, n).round()) for at, n in ((-1, 50), (1, 30), (2, 90)))
    summary = summarize(rows("*", reals) + rows("a", fakes=a) + rows("b", fakes=b))
    for entry, fakes in zip(
        (*summary["subsets"].values(), summary["all"]), (a, b, a + b), strict=True
    ):
        labels, logits = [0] * 50 + [1] * len(fakes), np.array(reals + fakes)
        assert entry["auc"] == pytest.approx(100 * roc_auc_score(labels, logits))
        assert entry["ap"] == pytest.approx(100 * average_precision_score(labels, logits))
        balanced = balanced_accuracy_score(labels, logits > 0)
        assert entry["balanced_acc"] == pytest.approx(100 * balanced)


def test_means_weigh_subsets_alike_whatever_their_size_or_benchmark():
    summary = summarize(perfect("A/x", "A/y") + rows("B/x", [1] * 8, [-1] * 8))
    assert [mean["acc"] for mean in summary["benchmarks"].values()] == [100, 0]
    assert summary["mean"]["acc"] == pytest.approx(200 / 3)
    assert summary["all"]["acc"] == pytest.approx(20)


def test_a_mean_skips_nulls_and_says_how_many_it_kept():
    mean = summarize(perfect("both") + rows("photos", [1]))["mean"]
    assert (mean["auc"], mean["acc"], mean["subsets"]) == (100, 50, 2)
    assert (mean["averaged"]["auc"], mean["averaged"]["acc"]) == (1, 2)


def test_the_nearest_shared_reals_serve_subsets_with_none():
    pools = rows("*", [-1] * 2) + rows("A/*", [-1] * 3)
    fakes = [row for name in ("A/x", "B/x", "bare") for row in rows(name, fakes=[1])]
    summary = summarize(pools + fakes + perfect("A/own"))
    assert counts(summary) == {"A/own": (1, 1), "A/x": (3, 1), "B/x": (2, 1), "bare": (2, 1)}
    assert [s["shared_reals"] for s in summary["subsets"].values()] == [False, True, True, True]
    assert (summary["all"]["real"], summary["all"]["fake"]) == (6, 4)


@pytest.mark.parametrize(
    ("predictions", "expected"),
    [
        (rows("*", [-1]), {"real": (1, 0)}),
        (rows("A/*", [-1]) + rows("B/x", fakes=[1]), {"A/real": (1, 0), "B/x": (0, 1)}),
        (rows("*", [-1]) + perfect("real"), {"real": (1, 1), "real (shared)": (1, 0)}),
        (perfect("*"), {"images": (1, 1)}),
        (perfect(""), {"images": (1, 1)}),
        (rows("*", [-1]) + rows("a", [None], [1]), {"a": (0, 1), "real": (1, 0)}),
    ],
)
def test_rows_that_no_subset_claims_still_show(predictions, expected):
    assert counts(summarize(predictions)) == expected


def test_a_wholly_broken_subset_appears_without_the_shared_reals_accuracy():
    summary = summarize(rows("*", [-1]) + rows("a", fakes=[1]) + rows("b", fakes=[None, None]))
    broken = summary["subsets"]["b"]
    assert (broken["acc"], broken["real"], broken["broken_fake"]) == (None, 0, 2)
    assert summary["broken"] == [{"path": f"b/1/{i}", "error": "empty"} for i in (0, 1)]
    assert not summary["mean"]["complete"]


def test_a_file_in_two_subsets_counts_once_in_all():
    listed = [Prediction("same.png", 0, subset, -1.0, padded=True) for subset in "ab"]
    summary = summarize(listed + perfect("a", "b"))
    assert counts(summary) == {"a": (2, 1), "b": (2, 1)}
    assert [summary["all"][key] for key in ("real", "padded_real", "padded_fake")] == [3, 1, 0]


def test_order_follows_the_paper_then_the_alphabet():
    predictions = perfect("C/b", "C/a", "A/x", "B/m", "B/a", "B/z")
    ordered = summarize(predictions, reported=PAPER)
    assert list(ordered["subsets"]) == ["B/z", "B/a", "B/m", "A/x", "C/a", "C/b"]
    assert list(summarize(predictions)["subsets"]) == sorted(ordered["subsets"])


@pytest.mark.parametrize(
    ("predictions", "absent", "shown", "complete"),
    [
        (perfect("A/x", "B/a", "B/z"), [], {"A", "B", "mean"}, True),
        (perfect("A/x"), ["B"], {"A"}, False),
        (perfect("A/x", "B/a"), ["B/z"], {"A"}, False),
        (perfect("A/x", "B/a") + rows("B/z", [None]), [], {"A"}, False),
        (perfect("A/x", "B/a") + rows("B/z", [-1]), [], {"A"}, True),
        (perfect("A/x"), [], {"A"}, True),
    ],
    ids=["whole", "no benchmark", "no subset", "broken", "one class", "not asked for"],
)
def test_a_reported_mean_needs_all_that_it_covers(predictions, absent, shown, complete):
    summary = summarize(predictions, absent, PAPER)
    assert with_reported(summary) == shown
    assert summary["mean"]["complete"] == complete
    assert summary["subsets"]["A/x"]["reported"] == {"acc": 90, "ap": 95}
    assert summary["absent"] == absent


@pytest.mark.parametrize(
    ("predictions", "reported", "message"),
    [
        ([], None, "no predictions"),
        (rows("a", [None]), None, r"No image could be scored: a/0/0 \(empty\)"),
        ([Prediction("x.png", 2, "a", 1.0)], None, "x.png has 2"),
        (perfect("a"), {"a": {"accuracy": 1}}, r"reported\['a'\]"),
        (perfect("a"), {"a": {"acc": "96"}}, "percentages"),
        (perfect("a"), {"a": (96, 99)}, "percentages"),
    ],
)
def test_bad_input_gets_one_clear_message(predictions, reported, message):
    with pytest.raises(InputError, match=message):
        summarize(predictions, reported=reported)


ANY_ROW = st.tuples(
    st.sampled_from([0, np.int64(1)]),
    st.sampled_from(["*", "a", "real", "A/*", "A/a", "A/b/c", "B/a", "/", ""]),
    st.sampled_from([None, np.nan, np.inf, -1.0, 0.0, np.float32(2)]),
)


@given(st.lists(ANY_ROW, max_size=12))
def test_any_rows_give_strict_json_that_loses_no_file_and_ignores_order(drawn):
    predictions = perfect("a") + [Prediction(str(i), *row) for i, row in enumerate(drawn)]
    summary = summarize(predictions)
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert summary["all"]["real"] + summary["all"]["fake"] + len(summary["broken"]) == len(
        predictions
    )
    for key in ("fake", "broken_fake"):
        assert sum(subset[key] for subset in summary["subsets"].values()) == summary["all"][key]
    assert sum(subset["real"] for subset in summary["subsets"].values()) >= summary["all"]["real"]
    assert list(summarize(predictions[::-1])["subsets"].items()) == list(summary["subsets"].items())
