import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from mmsid.faces import extract_faces
from mmsid.io.face_crops import Settings, template
from tests.faces import videos
from tests.faces.videos import Squares, scene


def test_two_people_give_two_tracks_and_empty_frames_are_counted(tmp_path):
    frames = [scene((10 + i, 30, 30), (100, 20, 50) if i < 5 else None) for i in range(9)]
    path = videos.write(tmp_path / "a.mp4", [*frames, scene(), scene()])
    record, (red, green) = extract_faces(path, Squares(), Settings(size=64, frames=6))
    assert record.frames_sampled == [0, 2, 4, 6, 8, 10]
    assert record.frames_without_face == [10]
    assert [[face.frame for face in track] for track in record.tracks] == [
        [0, 2, 4, 6, 8],
        [0, 2, 4],
    ]
    assert (red.shape, green.shape, red.dtype) == ((5, 64, 64, 3), (3, 64, 64, 3), np.uint8)
    np.testing.assert_allclose(red[:, 36, 32], [(255, 0, 0)] * 5, atol=30)
    np.testing.assert_allclose(green[:, 36, 32], [(0, 255, 0)] * 3, atol=30)
    np.testing.assert_allclose(record.tracks[0][2].box, (14, 30, 44, 60), atol=1)
    np.testing.assert_allclose(record.tracks[0][2].points, template(64), atol=2)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".tif", ".webp", ".avif", ".heic"])
@pytest.mark.parametrize(
    ("orientation", "store"),
    [(1, np.copy), (2, np.fliplr), (6, np.rot90), (8, lambda image: np.rot90(image, -1))],
)
def test_a_photograph_is_one_upright_frame(tmp_path, suffix, orientation, store):
    pillow_heif.register_heif_opener()
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(store(scene((16, 32, 48)))).save(path, exif=exif.tobytes())
    record, _ = extract_faces(path, Squares())
    assert record.frames_sampled == [0]
    np.testing.assert_allclose(record.tracks[0][0].box, (16, 32, 64, 80), atol=2)


def test_pixels_in_memory_give_the_crops_of_their_file(tmp_path):
    Image.fromarray(image := scene((16, 32, 48))).save(tmp_path / "a.png")
    ours, theirs = extract_faces(image, Squares()), extract_faces(tmp_path / "a.png", Squares())
    assert ours.record == theirs.record
    assert np.array_equal(ours.crops, theirs.crops)


def test_an_input_without_crops_has_a_reason(tmp_path):
    (tmp_path / "a.jpg").touch()
    for source, reason in [
        (scene(), "no face was found"),
        (tmp_path / "a.jpg", "the file is empty"),
    ]:
        record, crops = extract_faces(source, Squares())
        assert (record.error, len(record.tracks), crops) == (reason, 0, [])
