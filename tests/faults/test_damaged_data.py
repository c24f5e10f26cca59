"""Damage to a checkpoint's own structure, a table or a record, which random places seldom hit."""

import contextlib
import json

import pytest
import torch

from mmsid import InputError
from mmsid.engine import plain_data
from mmsid.io.face_crops import RECORD, read_record
from mmsid.io.manifest import read_manifest
from mmsid.io.prediction_reader import read_predictions
from mmsid.scoring.restore import restore
from tests import video_trees
from tests.faults import damage


@pytest.mark.parametrize("name", ["a.pth", "a.safetensors"])
def test_no_flipped_bit_changes_a_checkpoint(tmp_path, name):
    weights = {"w": torch.arange(9.0) + 1}
    plain_data.save({"meta": {"threshold": 1.5}, "state_dict": weights}, path := tmp_path / name)
    whole = path.read_bytes()
    for at in range(len(whole))[0 if damage.FULL else -600 :]:  # A zip's directory is last.
        for bit in range(8) if damage.FULL else (0, 4):
            path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :])
            with contextlib.suppress(InputError):
                content = plain_data.load(path)
                assert content["meta"]["threshold"] == 1.5
                torch.testing.assert_close(content["state_dict"], weights, rtol=0, atol=0)


def test_a_safetensors_file_gives_back_its_meta_and_no_more(tmp_path):
    meta = {"b": [0.1, 1e-320, None], "a": {"é": True}}
    plain_data.save({"meta": meta, "state_dict": {}}, path := tmp_path / "a.safetensors")
    assert plain_data.load(path)["meta"] == meta


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_weights_that_are_not_finite_are_refused(authors_safe, tmp_path, value):
    content = torch.load(authors_safe)
    content["model"]["bn1.running_var"][3] = value
    torch.save(content, tmp_path / "a.pth")
    with pytest.raises(InputError, match="not finite"):
        restore(tmp_path / "a.pth")


def test_a_table_that_ends_inside_a_row_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("path,logit,error\na.png,-12.5,\nb.png,-1")
    with pytest.raises(InputError, match=r"line 3: .* cut short"):
        read_predictions(path, labelled=False)


@pytest.mark.parametrize(
    "rows", ["a,0,x\nb,1\n", "a,0\nb,1", "a,0,x\nb,1,y", "a,0,x\nb,1,y\n ", "c,1,x\na,0\nb,1"]
)
def test_a_typed_table_may_leave_out_empty_cells_and_its_last_line_end(tmp_path, rows):
    (path := tmp_path / "a.csv").write_text("path,label,subset\n" + rows)
    assert [(row.path, row.label) for row in read_manifest(path)][-2:] == [("a", 0), ("b", 1)]


def test_zeros_do_not_join_two_rows(tmp_path):
    (path := tmp_path / "a.csv").write_text("path,label\na\0\0\0\0\0\0\0\0\0png,1\n")
    with pytest.raises(InputError, match="line 2: zero bytes"):
        list(read_manifest(path))


@pytest.mark.parametrize(
    "change",
    [{"frame": 0}, {"frame": 7}, {"frame": 1.0}, {"box": [1]}, {"points": [[1, 2, 3]] * 5}],
)
def test_a_record_that_parses_may_be_damaged(tmp_path, change):
    record = json.loads((path := video_trees.crops(tmp_path / "a") / RECORD).read_text())
    record["tracks"][0][1] |= change
    path.write_text(json.dumps(record))
    with pytest.raises(InputError, match="damaged"):
        read_record(path.parent)
