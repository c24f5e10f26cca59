import json
import os

import pytest

from mmsid.visualization.companions import find_companions


@pytest.fixture
def folder(tmp_path, monkeypatch, stress, audit):
    monkeypatch.chdir(tmp_path)
    for name, content in (("stress", stress), ("audit", audit)):
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    return tmp_path


@pytest.mark.parametrize(
    ("model", "found"),
    [("m@1", True), ("renamed@1", True), ("m@2", False), ("m@1+grid=2", False), ("1", False)],
)
def test_stress_curves_are_those_of_the_same_weights(folder, stress, model, found):
    companions = find_companions(folder, model, "data")
    assert companions.stress == (stress if found else None)
    assert bool(companions.notes) != found


@pytest.mark.parametrize(
    ("data", "found"),
    [("data", True), ("link", True), ("data/test", True), ("data/cats", False), (".", False)],
)
def test_the_audit_is_that_of_the_same_data(folder, audit, data, found):
    (folder / "link").symlink_to("data")
    assert find_companions(folder, "m@1", data).audit == (audit if found else None)


def test_unknown_data_is_not_the_current_folder(folder, monkeypatch):
    (folder / "data").mkdir()
    monkeypatch.chdir(folder / "data")
    assert find_companions(folder, "m@1", "").audit is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-9],
        lambda text: "[]",
        lambda text: text.replace('"format": 1', '"format": 2'),
        lambda text: text.replace('"auc": ', '"auc": "x", "was": '),
        lambda text: text.replace('"title"', '"label"'),
    ],
)
def test_a_damaged_file_is_left_out_with_a_note(folder, damage):
    for file in folder.glob("*.json"):
        file.write_text(damage(file.read_text()))
    stress, audit, notes = find_companions(folder, "m@1", "data")
    assert (stress, audit) == (None, None)
    assert ["damaged" in note for note in notes] == [True, True]


def test_what_is_no_file_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "stress.json")
    assert find_companions(tmp_path, "m@1", "data") == (None, None, [])
