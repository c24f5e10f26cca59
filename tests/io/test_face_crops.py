import csv
import json

import numpy as np
import pytest

from mmsid import InputError
from mmsid.io import face_crops
from mmsid.io.face_crops import Face, Record, Settings

POINTS = [[1.0, 2.0]] * 5
RECORD = Record(Settings(), [0, 7], [[Face(7, [1, 2, 3, 4], 0.9, POINTS)]], source_bytes=12)
# Users keep folders in this format, so this must stay readable as it is.
FORMAT_1 = {
    "format": 1,
    "settings": dict(size=224, margin=0.15, frames=50, detector="YuNet", min_score=0.6, weights=""),
    "source_bytes": 12,
    "frames_sampled": [0, 7],
    "frames_without_face": [0],
    "tracks": [[{"frame": 7, "box": [1, 2, 3, 4], "score": 0.9, "points": POINTS}]],
}


def test_the_template_is_deepfakebenchs():
    x, y = face_crops.template(256).T
    np.testing.assert_allclose(x, (96.87, 158.83, 128.04, 102.59, 153.90), atol=0.006)
    np.testing.assert_allclose(y, (120.43, 120.09, 155.67, 191.94, 191.66), atol=0.006)


def test_format_1_is_written(tmp_path):
    face_crops.write_video(tmp_path, RECORD, [b"png"])
    assert json.loads((tmp_path / "faces.json").read_text()) == FORMAT_1
    assert (tmp_path / "face0_000007.png").read_bytes() == b"png"


def test_format_1_is_read_with_keys_added_later(tmp_path):
    (tmp_path / "faces.json").write_text(json.dumps({**FORMAT_1, "new": 1}))
    assert face_crops.read_record(tmp_path) == RECORD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "Upgrade"),
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1}', "damaged"),
    ],
)
def test_an_unusable_record_is_named(tmp_path, text, message):
    (tmp_path / "faces.json").write_text(text)
    with pytest.raises(InputError, match=rf"faces\.json .*{message}"):
        face_crops.read_record(tmp_path)


def test_a_stopped_write_is_unfinished_and_the_next_clears_only_its_leavings(tmp_path):
    def stopping():
        yield b"png"
        raise KeyboardInterrupt

    (tmp_path / "notes.txt").touch()
    face_crops.write_video(tmp_path, RECORD, [b"png"])
    with pytest.raises(KeyboardInterrupt):
        face_crops.write_video(tmp_path, RECORD, stopping())
    assert list(face_crops.read_records(tmp_path)) == []
    face_crops.write_video(tmp_path, Record(Settings(), error="no face"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["faces.json", "notes.txt"]


def test_the_manifest_lists_crops_and_failures_in_inert_text(tmp_path):
    face_crops.write_video(tmp_path / "=a,面.mp4", RECORD, [b"png"])
    face_crops.write_video(tmp_path / "b/c.mp4", Record(Settings(), error="@bad"))
    face_crops.write_manifest(tmp_path)
    assert list(csv.reader((tmp_path / "manifest.csv").read_text("utf-8").splitlines())) == [
        ["path", "video", "face", "frame", "error"],
        ["./=a,面.mp4/face0_000007.png", "./=a,面.mp4", "0", "7", ""],
        ["", "b/c.mp4", "", "", "'@bad"],
    ]
