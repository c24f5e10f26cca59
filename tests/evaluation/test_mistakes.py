import pytest
from scipy.special import expit

from mmsid.evaluation.mistakes import PER_CLASS, worst_mistakes
from mmsid.evaluation.run import Run
from mmsid.io.predictions import Prediction


def names(rows):
    return [mistake["path"] for mistake in worst_mistakes(Run.of(rows))]


def test_the_surest_come_first_and_only_so_many():
    reals = [Prediction(f"r{x}", 0, "", x) for x in range(-5, 60)]
    fakes = [Prediction(f"f{x}", 1, "", x) for x in (1, 0, -2)]
    others = [Prediction("", 0, "", 99), Prediction("broken", 1, "", error="empty")]
    worst_reals = [f"r{59 - place}" for place in range(PER_CLASS)]
    assert names(fakes + others + reals) == [*worst_reals, "f-2", "f0"]


def test_ties_do_not_follow_the_order_of_the_rows():
    rows = [Prediction(f"{number:02}", 0, "", 1.0) for number in range(30)]
    assert names(rows[::-1]) == [row.path for row in rows[:PER_CLASS]]


def test_a_wrong_video_is_listed_once_by_its_worst_frame():
    logits = {"wrong": (-3, 1, -1), "right": (-4, 3, 3)}
    rows = [
        Prediction(f"{video}/{frame}", 1, "a", logit, video=video)
        for video, frames in logits.items()
        for frame, logit in enumerate(frames)
    ]
    (mistake,) = worst_mistakes(Run.of(rows))
    assert (mistake["video"], mistake["path"]) == ("wrong", "wrong/0")
    assert mistake["score"] == pytest.approx(expit(-1))
