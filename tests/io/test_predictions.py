import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from mmsid.io.predictions import Prediction, write_predictions


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory):
    path = tmp_path_factory.mktemp("predictions") / "predictions.csv"

    def written(row, model="safe"):
        write_predictions(path, [row], model)
        with path.open(newline="", encoding="utf-8", errors="surrogateescape") as file:
            (cells,) = csv.DictReader(file)
        return cells

    return written


def test_a_row_has_the_documented_columns(round_trip):
    assert list(round_trip(Prediction("a.png", 1, "glide", 0.0, padded=True)).items()) == [
        *[("path", "a.png"), ("score", "0.5"), ("logit", "0.0"), ("verdict", "real")],
        *[("error", ""), ("model", "safe"), ("label", "1"), ("subset", "glide"), ("padded", "1")],
        *[("video", ""), ("face", "")],
    ]


@given(st.floats(allow_nan=False, allow_infinity=False) | st.floats(-40, 40))
def test_numbers_keep_full_precision(round_trip, logit):
    cells = round_trip(Prediction("a.png", 0, "a", logit))
    assert float(cells["logit"]) == logit
    assert float(cells["score"]) == pytest.approx(expit(logit), rel=1e-14, abs=1e-300)
    assert cells["verdict"] == ("fake" if logit > 0 else "real")


def test_numpy_values_are_written_as_plain_numbers(round_trip):
    cells = round_trip(Prediction("a.png", np.int64(1), "a", np.float32(0.1), padded=np.True_))
    assert float(cells["logit"]) == float(np.float32(0.1))
    assert (cells["verdict"], cells["label"], cells["padded"]) == ("fake", "1", "1")


@pytest.mark.parametrize(
    ("logit", "error"),
    [(None, "empty"), (1.0, "empty"), (math.nan, ""), (math.inf, ""), (None, "")],
)
def test_a_failure_has_an_error_and_no_result(round_trip, logit, error):
    cells = round_trip(Prediction("a.png", 0, "a", logit, error))
    assert cells["score"] == cells["logit"] == cells["verdict"] == ""
    assert cells["error"] == (error or f"the model's logit is {logit}")


@pytest.mark.parametrize("path", ['a, "b".png', "two\r\nlines.png", "猫.png", "bad\udcff.png"])
def test_odd_names_come_back_as_they_were(round_trip, path):
    assert round_trip(Prediction(path, 0, "a", 1.0))["path"] == path


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1", " =1"])
def test_text_is_never_a_formula_and_a_path_still_names_its_file(round_trip, text):
    cells = round_trip(Prediction(text, 0, text, error=text), model=text)
    assert cells["path"] == f"./{text}"
    assert cells["subset"] == cells["error"] == cells["model"] == f"'{text}"
