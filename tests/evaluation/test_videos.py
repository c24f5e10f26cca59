from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from mmsid import InputError
from mmsid.evaluation.summary import summarize
from mmsid.evaluation.videos import pool_frames
from mmsid.io.predictions import Prediction, logit_of


def video(name, label, subset, logits, face=0):
    return [
        Prediction(f"{name}/{face}_{i}.png", label, subset, x, video=name, face=face)
        for i, x in enumerate(logits)
    ]


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2), st.floats(-20, 20)), min_size=1),
    st.booleans(),
)
def test_a_video_has_the_mean_of_its_most_suspicious_face(frames, by_score):
    tracks = defaultdict(lambda: defaultdict(list))
    for number, face, logit in frames:
        tracks[number][face].append(expit(logit) if by_score else logit)
    expected = [max(map(fmean, tracks[number].values())) for number in sorted(tracks)]
    pooled = pool_frames(*map(np.array, zip(*frames, strict=True)), by_score)
    assert pooled.numbers.tolist() == sorted(tracks)
    assert (expit(pooled.logits) if by_score else pooled.logits) == pytest.approx(expected)


def test_each_method_is_scored_against_the_shared_videos_though_ids_repeat():
    rng = np.random.default_rng(0)
    sets = {name: rng.normal(at, 3, (12, 5)) for name, at in (("*", -1), ("a", 0), ("b", 1))}
    rows = [
        row
        for name, videos in sets.items()
        for i, logits in enumerate(videos)
        for row in video(str(i), int(name != "*"), f"FF/{name}", logits)
    ]
    summary = summarize(rows, reported={"FF": {"video_auc": 99.3}})

    def auc(*methods):
        means = np.concatenate([sets[name].mean(axis=1) for name in ("*", *methods)])
        return pytest.approx(100 * roc_auc_score(np.arange(len(means)) >= 12, means))

    assert [entry["video_auc"] for entry in summary["subsets"].values()] == [auc("a"), auc("b")]
    assert summary["all"]["video_auc"] == auc("a", "b")
    assert summary["benchmarks"]["FF"]["video_auc"] == auc("a", "b")
    assert summary["benchmarks"]["FF"]["reported"] == {"video_auc": 99.3}
    assert [summary["all"][key] for key in ("video_real", "video_fake", "fake")] == [12, 24, 120]
    assert summary["frames_per_video"] == {"min": 5, "median": 5, "max": 5}
    assert summarize(rows[::-1], reported={"FF": {"video_auc": 99.3}}) == summary


def test_a_constant_model_ties_videos_of_any_length():
    rows = video("r", 0, "", [0.1] * 3) + video("f", 1, "", [0.1] * 50)
    assert summarize(rows)["subsets"]["videos"]["video_auc"] == 50


def test_scores_that_average_a_half_are_called_real():
    for low in np.arange(1, 50):
        rows = video("v", 0, "", [logit_of(low / 100), logit_of((100 - low) / 100)])
        assert summarize(rows, by_score=True, quick=True)["all"]["video_acc"] == 100


def test_a_video_is_unscored_only_when_all_its_frames_are():
    rows = video("some", 0, "a", [None, -1.0]) + video("none", 1, "a", [None, None])
    pooled = summarize([*rows, Prediction("still.png", 1, "a", 1.0)])["all"]
    assert (pooled["video_real"], pooled["video_fake"], pooled["video_broken_fake"]) == (1, 0, 1)
    assert (pooled["video_auc"], pooled["auc"]) == (None, 100)


def test_images_have_no_video_metrics():
    assert not any("video" in key for key in summarize([Prediction("a", 0, "", 1.0)])["all"])


def test_a_video_with_two_labels_is_refused():
    with pytest.raises(InputError, match="both real and fake frames: 000"):
        summarize(video("000", 0, "a", [1.0]) + video("000", 1, "a", [1.0]))
