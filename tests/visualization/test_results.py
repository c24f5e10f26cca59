import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid.io.predictions import Prediction
from mmsid.visualization.results import build_table
from mmsid.visualization.text import printable


def rows(table):
    return [row for section in table.sections for row in section]


def under(heading, row):
    return [cell for column, cell in row.cells.items() if column.group == heading]


@pytest.mark.parametrize(
    ("sizes", "lead"),
    [
        ({"a": (20, 20), "b": (30, 30)}, {"ACC": "50.0", "AP": "50.0"}),
        ({"a": (1000, 1001)}, {"ACC": "50.0", "AP": "50.0"}),
        ({"a": (10, 90)}, {"Bal.ACC": "50.0", "AUC": "50.0"}),
        ({"*": (20, 0), "a": (0, 20), "b": (0, 20)}, {"Bal.ACC": "50.0", "AUC": "50.0"}),
        ({"a": (20, 0)}, {"ACC": "0.0", "AP": "-"}),
    ],
)
def test_a_constant_model_never_looks_good_in_the_leading_columns(summary_of, sizes, lead):
    table = build_table(summary_of(sizes))
    for row in rows(table):
        assert {column.title: row.cells[column] for column in table.groups[0]} == lead


def test_marks_fall_on_their_rows_and_each_has_a_footnote(summary_of):
    sizes = {"A/*": (20, 0), "A/few": (19, 20), "A/lent": (0, 20), "B/one": (20, 0)}
    table = build_table(summary_of(sizes, absent=["A/gone"]))
    assert [(row.name, row.marks) for row in rows(table)] == [
        *[("A", ""), ("few", "*"), ("lent", "+"), ("mean", "!")],
        *[("B", ""), ("one", ""), ("mean", "")],
        *[("mean of 3 subsets", "!~"), ("all files", "")],
    ]
    assert [mark for mark, _ in table.footnotes if mark] == list("*+!~-")
    assert table.absent == ["A/gone"]


def test_a_plain_result_has_one_row_and_no_extras(summary_of):
    table = build_table(summary_of({"a": (20, 20)}))
    assert [row.name for row in rows(table)] == ["a"]
    assert {group[0].group for group in table.groups} == {"", "ACC on", "Scored"}
    assert len(table.footnotes) == 1


def test_padded_broken_and_reported_get_columns_where_there_are_any(summary_of):
    more = [Prediction("small", 1, "a", 1.0, padded=True), Prediction("bad", 0, "a", error="empty")]
    summary = summary_of({"a": (1, 1), "b": (1, 1)}, more, reported={"a": {"ap": 98.76, "acc": 96}})
    a, b, *_ = rows(build_table(summary))
    assert (under("Padded", a), under("Broken", a)) == (["0", "1"], ["1", "0"])
    assert (under("Paper", a), under("Paper", b)) == (["96.0", "98.8"], ["", ""])


def test_printable_spells_out_only_what_cannot_be_shown():
    assert printable("é 猫 C:\\x \x1b[0m\n\udcff\u202e") == r"é 猫 C:\x \x1b[0m\n\xff\u202e"


@given(st.text(st.characters()))
def test_printable_text_is_printable(text):
    assert printable(text).isprintable()


def test_videos_lead_with_their_auc_beside_the_papers(summary_of):
    frames = [
        Prediction(f"{video}/{i}", label, subset, logit, video=video)
        for video, label, subset, logits in [("r", 0, "B/*", [-3, 2]), ("f", 1, "B/x", [1] * 30)]
        for i, logit in enumerate(logits)
    ]
    faceless = Prediction("", 1, "B/x", error="no face", video="dark.mp4")
    table = build_table(summary_of({}, [*frames, faceless], reported={"B": {"video_auc": 99.3}}))
    _, subset, mean = rows(table)
    assert [(c.group, c.title, subset.cells[c]) for c in table.groups[0]] == [
        ("Video", "AUC", "100.0")
    ]
    assert (under("Frame", subset)[0], under("Paper", mean)) == ("50.0", ["99.3"])
    assert (under("Videos", subset), under("Frames", subset)) == (["1", "1"], ["2", "30"])
    assert (under("Unscored", subset), table.broken) == (["0", "1"], [("dark.mp4", "no face")])
    assert any("Frames a video: 2 to 30 (median 16)" in text for _, text in table.footnotes)


def test_an_interval_is_rounded_outwards(summary_of):
    summary = summary_of({"a": (20, 20)})
    summary["subsets"]["a"]["acc_ci"] = [99.96, 99.99]
    table = build_table(summary)
    assert rows(table)[0].intervals[table.groups[0][0]] == "[99.9, 100.0]"
