import base64
import io
import os

import numpy as np
import pytest
from PIL import ExifTags, Image

from mmsid.visualization import thumbnails
from mmsid.visualization.thumbnails import make_thumbnails
from tests.faces import videos
from tests.pictures import picture, save


def opened(url):
    return Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/jpeg;base64,"))))


def test_a_thumbnail_is_small_upright_and_without_metadata(tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "Someone"})
    Image.new("RGB", (800, 400)).save(path := str(tmp_path / "a.jpg"), exif=exif, comment="Home")
    image = opened(make_thumbnails([path])[path])
    assert image.size == (80, 160)
    assert not image.info.keys() & {"exif", "comment"}


def test_a_video_shows_its_middle_frame(tmp_path):
    frames = [np.full((64, 64, 3), tone, np.uint8) for tone in (0, 120, 240)]
    path = str(videos.write(tmp_path / "a.mp4", frames))
    assert np.mean(opened(make_thumbnails([path])[path])) == pytest.approx(120, abs=5)


def test_files_that_cannot_be_shown_are_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "good.png", picture(0))
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:300])
    (tmp_path / "text.mp4").write_text("no video")
    os.mkfifo("pipe.mp4")
    names = ["none.png", "cut.png", "text.mp4", "pipe.mp4", ".", "a\0b", "x" * 5000, "good.png"]
    assert list(make_thumbnails(names)) == ["good.png"]


@pytest.mark.parametrize("limit", [("SECONDS", -1), ("MOST_BYTES", 100)])
def test_time_and_file_size_are_bounded(tmp_path, monkeypatch, limit):
    save(path := tmp_path / "a.png", picture(0))
    monkeypatch.setattr(thumbnails, *limit)
    assert make_thumbnails([str(path)]) == {}
