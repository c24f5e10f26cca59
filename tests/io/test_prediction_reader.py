import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid import InputError
from mmsid.io.prediction_reader import UNLABELLED, read_predictions
from mmsid.io.predictions import Prediction, write_predictions

TEXT = st.sampled_from(["a", "=1+1", "-x", "@", "'quoted", "./a", 'a,"b"\r\nc', "猫", "bad\udcff"])
ROW = st.builds(
    Prediction,
    path=TEXT,
    label=st.integers(0, 1),
    subset=st.just("") | TEXT,
    logit=st.floats(),
    error=st.just("") | TEXT,
    padded=st.booleans(),
    video=TEXT,
    face=st.integers(0, 3),
)


def read(folder, text, name="scores.csv", **settings):
    (folder / name).write_text(text, encoding="utf-8")
    return read_predictions(folder / name, **settings)


@given(st.lists(ROW.map(Prediction.checked), min_size=1, max_size=5, unique=True), TEXT)
def test_our_own_file_comes_back_exactly(tmp_path_factory, rows, model):
    path = tmp_path_factory.mktemp("own") / "predictions.csv"
    write_predictions(path, rows, model)
    file = read_predictions(path)
    assert (file.rows, file.model, file.notes) == (rows, model, [])


@pytest.mark.parametrize(
    "text",
    [
        "label,score\n0,0.25\n1,0.9",
        "\ufeffMy detector, March\n\nLabel;SCORE\r\nReal;0,25\r\n;\r\nFAKE;9,0E-01\r\n",
        'Score,Label,padded,notes\n"0,25",0.0,0.0,fine\n90 %,1.0\n',
        "label\tlogit\n0\t\N{MINUS SIGN}1,0986122887\n1\t2.1972245773\n",
    ],
)
def test_forms_of_one_file(tmp_path, text):
    file = read(tmp_path, text)
    assert [row.label for row in file.rows] == [0, 1]
    assert [row.score for row in file.rows] == pytest.approx([0.25, 0.9])
    assert file.by_score == ("logit" not in text)


def test_scores_of_0_and_1_are_kept_and_rank_outermost(tmp_path):
    scores = [0, 5e-324, 0.5, 1 - 2**-53, 1]
    rows = read(tmp_path, "label,score\n" + "".join(f"0,{x!r}\n" for x in scores)).rows
    logits = [row.checked().logit for row in rows]
    assert logits == sorted(set(logits))
    assert rows[2].verdict == "real"


def test_json_lines_as_detect_writes_them(tmp_path):
    objects = [
        {"path": "=a.png", "score": 0.525, "logit": 0.1, "verdict": "unsure", "padded": True},
        {"path": "b.mp4", "score": None, "error": "no face", "video": "b.mp4", "faces": []},
    ]
    file = read(tmp_path, "\n\n".join(map(json.dumps, objects)), "out.jsonl", labelled=False)
    assert file.rows == [
        Prediction("=a.png", UNLABELLED, "", 0.1, padded=True),
        Prediction("b.mp4", UNLABELLED, "", error="no face", video="b.mp4"),
    ]
    assert "unsure" in file.notes[0]


def test_subsets_are_taken_as_given_and_lookalikes_are_noted(tmp_path):
    file = read(tmp_path, "label,score,subset\n0,0,glide\n0,0,Glide.\n0,0,sd1.4\n0,0,sd14\n")
    assert len({row.subset for row in file.rows}) == 4
    assert [note.partition(": ")[2] for note in file.notes] == ["Glide., glide."]


def test_what_is_passed_over_is_noted(tmp_path):
    file = read(tmp_path, "path,label,score,logit\na,0,0.5,0\na,0,0.5,0\nb,1,0.9,-3\n")
    assert [row.logit for row in file.rows] == [0, -3]
    assert ["sigmoid" in file.notes[0], "count once: 1" in file.notes[1]] == [True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,score\n", "no rows"),
        ("label,guess\n0,1\n", r"no header row with the columns \(score or logit\)"),
        ("path,score\na.png,1\n", "line 2: there is no label.*--labels"),
        ("Title\nlabel,score\n0,0.1\n\n1,high\n", "line 5: the score 'high' is not a finite"),
        ("label,score\n1,nan\n", "line 2: the score 'nan'"),
        ("label,logit\n1,1.234,5\n", "line 2: more cells"),
        ("label,score\n1,87\n", "line 2: the score '87' is not from 0 to 1"),
        ("label,score\n1,\n", "line 2: there is no score"),
        ('label,score\n"a\nb",0.5\n', r"line 2: the label 'a\\nb'"),
        ("label,score\n-1,0.5\n", "line 2: the label '-1'"),
        ("label,score,video,face\n1,0.5,v,1.5\n", "line 2: the face '1.5'"),
        ("label,score,padded\n1,0.5,maybe\n", "line 2: padded is 'maybe'"),
        ("label,score,model\n1,0.5,a\n1,0.5,b\n", r"several models \(a, b\)"),
        ('{"label": 0, "score": 0}\n{"label": 1, "sc', "line 2: not one whole JSON object"),
    ],
)
def test_a_bad_value_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, "x.jsonl" if text.startswith("{") else "x.csv")


def test_json_lines_keep_spaces_only_in_file_names(tmp_path):
    text = '{"path": "a.png ", "label": " real", "subset": "glide ", "score": 0.5}'
    (path := tmp_path / "a.jsonl").write_text(text)
    assert read_predictions(path).rows == [Prediction("a.png ", 0, "glide", 0.0)]


def test_a_file_with_two_results_is_noted_and_false_is_no_error(tmp_path):
    (path := tmp_path / "a.csv").write_text("path,label,score,error\na,0,0.2,FALSE\na,0,0.4,NA\n")
    file = read_predictions(path)
    assert [row.score for row in file.rows] == pytest.approx([0.2, 0.4])
    assert [note.endswith("count again: 1.") for note in file.notes] == [True]
