import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mmsid import InputError
from mmsid.evaluation.comparison import compare
from mmsid.evaluation.summary import summarize
from mmsid.io.predictions import Prediction

LABELS = np.arange(400) % 2
NOISE = np.random.default_rng(0).normal(size=400)


def run(gap):
    logits = NOISE + gap * (LABELS - 0.5)
    return [Prediction(f"{i}.png", LABELS[i], f"B/{i // 200}", x) for i, x in enumerate(logits)]


def test_the_difference_is_the_second_minus_the_first_in_any_order():
    a, b = run(1), run(1.3)
    result = compare(a, b[::-1])
    old, new = (100 * roc_auc_score(LABELS, [row.logit for row in rows]) for rows in (a, b))
    assert result["difference"]["all"]["auc"] == pytest.approx(new - old)
    assert result["runs"][0] == summarize(a)
    for entry in (result["difference"]["all"], result["difference"]["benchmarks"]["B"]):
        assert 0 < entry["auc_ci"][0] < entry["auc"] < entry["auc_ci"][1]
    assert result["runs"][0]["all"]["auc_ci"][1] > result["runs"][1]["all"]["auc_ci"][0]


def test_a_run_does_not_differ_from_itself():
    pooled = compare(run(1), run(1))["difference"]["all"]
    assert -2 < pooled["auc_ci"][0] < pooled["auc"] == 0 < pooled["auc_ci"][1] < 2


def test_a_file_that_one_run_lost_is_left_out_of_both():
    b = run(2)
    b[0] = b[0]._replace(error="too small")
    for summary in compare(run(1), b)["runs"]:
        assert summary["all"]["real"] == 199
        assert summary["broken"] == [{"path": "0.png", "error": "too small (in B)"}]


def test_subsets_may_come_from_either_run():
    bare = [row._replace(subset="") for row in run(1)]
    for pair in ((bare, run(2)), (run(2), bare)):
        assert list(compare(*pair)["difference"]["subsets"]) == ["B/0", "B/1"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (run(1)[5:], r"Only in A: 0.png \(real, B/0\), .* and 2 more.$"),
        ([run(1)[0]._replace(label=1), *run(1)[1:]], r"Only in B: 0.png \(fake"),
        ([row._replace(path="") for row in run(1)[::-1]], "without a path column"),
    ],
)
def test_runs_on_other_files_are_refused(other, message):
    with pytest.raises(InputError, match=f"A and B are not runs on the same files.*{message}"):
        compare(run(1), other)
