"""No command's --out costs users a file of their own."""

import pytest

from mmsid import InputError, apis
from mmsid.io.predictions import write_predictions
from tests import runs


def test_a_test_replaces_neither_its_manifest_nor_another_table(tmp_path):
    write_predictions(manifest := tmp_path / "manifest.csv", [], "")
    (notes := tmp_path / "notes.csv").write_text("mine")
    for out, message in ((manifest, "overwrite the input"), (notes, "did not write it")):
        with pytest.raises(InputError, match=message):
            apis.test(runs.tiny(manifest, tmp_path), "unread.pth", out=out)


def test_evaluate_replaces_its_own_report_and_no_other_page(tmp_path):
    (scores := tmp_path / "scores.csv").write_text("label,score\n0,0.2\n1,0.7\n")
    for _ in range(2):
        apis.evaluate(scores, out=tmp_path / "notes.json")
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(InputError, match="did not write it"):
        apis.evaluate(scores, out=tmp_path / "notes.json")
    assert (tmp_path / "notes.html").read_text() == "mine"
