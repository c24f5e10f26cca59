import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmengine.evaluator import Evaluator
from mmengine.structures import BaseDataElement

from mmsid import InputError
from mmsid.evaluation import SIDMetric, sid_metric
from mmsid.io.predictions import Prediction

BROKEN = Prediction("empty.png", 1, "a", error="the file is empty")


def sample(index, label, logit, **more):
    known = {"img_path": f"{index}.png", "subset": "a", "sample_idx": index}
    return known | {"gt_label": torch.tensor([label]), "pred_logit": logit} | more


SAMPLES = [sample(0, 0, -2.0), sample(1, 0, 1.0), sample(2, 1, 0.5), sample(3, 1, 3.0)]


def run(samples, batch=None, **settings):
    metric = SIDMetric(**settings)
    metric.process(batch, samples)
    return metric, metric.evaluate(len(samples))


def test_builds_by_name_and_runs_in_an_evaluator():
    evaluator = Evaluator({"type": "mmsid.SIDMetric", "reported": {"a": {"acc": 1}}})
    evaluator.dataset_meta = {"classes": ("real", "fake"), "absent": ["Ojha"]}
    evaluator.process([BaseDataElement(**each) for each in SAMPLES], {"broken": [BROKEN]})
    rates = {"acc": 75, "balanced_acc": 75, "ap": 100 * (1 + 2 / 3) / 2, "auc": 75}
    expected = {f"{group}/{rate}": rates[rate] for group in ("all", "mean") for rate in rates}
    assert evaluator.evaluate(5) == pytest.approx(expected)
    (metric,) = evaluator.metrics
    assert metric.predictions[0] == Prediction("0.png", 0, "a", -2.0)
    assert metric.predictions[-1] == BROKEN
    assert metric.summary["absent"] == ["Ojha"]
    assert metric.summary["subsets"]["a"]["reported"] == {"acc": 1}


def test_nulls_are_left_out_and_the_prefix_is_used():
    assert run(SAMPLES[:2], prefix="val")[1] == {"val/all/acc": 50, "val/mean/acc": 50}


@pytest.mark.parametrize("logit", [math.nan, math.inf, -math.inf])
def test_a_non_finite_logit_is_an_error_row(logit):
    metric, rates = run([*SAMPLES, sample(9, 1, logit)])
    assert metric.predictions[-1].logit is None
    assert metric.summary["broken"] == [{"path": "9.png", "error": f"the model's logit is {logit}"}]
    assert rates == run(SAMPLES)[1]


@pytest.mark.parametrize("numbered", [True, False])
def test_a_stock_heads_scores_serve_even_when_saturated(numbered):
    logits = torch.tensor([[0.0, -200], [0, 30], [0, 40], [0, 200]])
    samples = [
        {"gt_label": torch.tensor([i // 2]), "pred_score": scores}
        | ({"sample_idx": i} if numbered else {})
        for i, scores in enumerate(logits.softmax(1))
    ]
    metric, rates = run(samples)
    assert (rates["all/auc"], rates["all/acc"]) == (100, 75)
    assert metric.predictions[1].logit == pytest.approx(30)
    assert list(metric.summary["subsets"]) == ["images"]


def test_a_softmax_over_one_logit_is_refused():
    with pytest.raises(InputError, match="num_classes=2"):
        run([{"gt_label": 1, "pred_score": torch.ones(1)}])


def test_a_dataset_that_numbers_fakes_0_is_refused():
    with pytest.raises(InputError, match=r"Set classes=\['nature', 'ai'\]"):
        SIDMetric().dataset_meta = {"classes": ("ai", "nature")}


def test_a_run_leaves_nothing_for_the_next_even_when_it_fails():
    metric, _ = run(SAMPLES)
    assert metric.summary["all"]["real"] == 2
    metric.process({"broken": [BROKEN]}, [])
    with pytest.raises(InputError, match="No image could be scored"):
        metric.evaluate(1)
    assert metric.predictions == [BROKEN]
    metric.process({}, SAMPLES[:1])
    metric.evaluate(1)
    assert len(metric.predictions) == metric.summary["all"]["real"] == 1


def test_images_that_never_arrive_are_reported(monkeypatch):
    logged = []
    monkeypatch.setattr(sid_metric, "print_log", lambda text, **_: logged.append(text))
    metric, _ = run(SAMPLES)
    assert not logged
    metric.process({}, SAMPLES)
    metric.evaluate(6)
    assert "4 distinct images of the dataset's 6" in logged[0]


@given(st.permutations(SAMPLES + SAMPLES[:2]), st.lists(st.integers(0, 3), min_size=6, max_size=6))
def test_any_split_over_ranks_with_duplicates_gives_the_one_rank_result(samples, owners):
    alone, expected = run(SAMPLES, {"broken": [BROKEN]})
    ranks = [SIDMetric() for _ in range(5)]
    for each, owner in zip(samples, owners, strict=True):
        ranks[owner].process({"broken": [BROKEN]}, [each])
    gathered = [list(rank.results) for rank in ranks]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sid_metric, "all_gather_object", lambda _: gathered)
        assert ranks[-1].evaluate(5) == expected
    assert ranks[-1].predictions == alone.predictions


def test_videos_have_metrics_of_their_own_and_one_with_no_face_has_no_score():
    real = [sample(i, 0, x, video="v", subset="B/*") for i, x in enumerate([-5.0, 3.0])]
    blend = [sample(i, 1, x, video="v+", subset="B/blend") for i, x in enumerate([2.0, 0.0])]
    faceless = Prediction("w.mp4", 1, "B/blend", error="no face", video="w")
    metric, rates = run(real + blend, {"broken": [faceless]})
    assert (rates["all/video_auc"], rates["mean/video_auc"], rates["all/auc"]) == (100, 100, 50)
    assert not any(name.endswith("_ci") for name in rates)
    pooled = metric.summary["all"]
    assert (pooled["video_real"], pooled["video_fake"], pooled["video_broken_fake"]) == (1, 1, 1)
    assert pooled["video_auc_ci"][0] < 50
    assert metric.summary["broken"] == [{"path": "w.mp4", "error": "no face", "video": "w"}]
