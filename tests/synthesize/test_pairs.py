import io
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mmsid.errors import ImageError, InputError
from mmsid.io.images import read_image
from mmsid.io.pairs import compression_of, list_pairs, write_png
from mmsid.ops.crop import crop_on_grid
from tests.pictures import picture, save, through

IMG = picture(0, 64, 80)
RAMP = list(range(2, 66))


@given(st.integers(64, 300), st.integers(64, 300), st.integers(64, 300))
def test_a_crop_is_the_largest_and_most_central_on_the_grid(height, width, most):
    places = np.dstack(np.mgrid[:height, :width])
    crop = crop_on_grid(places, most)
    for axis, have in enumerate((height, width)):
        start, side = crop[0, 0, axis], crop.shape[axis]
        assert start % 16 == side % 16 == 0
        assert 0 <= min(have, most) - side < 16
        assert 0 <= (have - side) / 2 - start < 16
        assert crop[-1, -1, axis] == start + side - 1


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"quality": 60}),
        ("RGB", {"subsampling": "4:4:4"}),
        ("RGB", {"subsampling": "4:2:2"}),
        ("RGB", {"progressive": True}),
        ("RGB", {"qtables": [RAMP]}),
        ("RGB", {"qtables": [RAMP, RAMP[::-1], [9] * 64]}),
        ("RGB", {"qtables": [[step * 9 for step in RAMP]] * 2}),
        ("RGB", {"format": "MPO", "save_all": True, "append_images": [Image.new("RGB", (8, 8))]}),
        ("L", {"quality": 40}),
    ],
)
def test_a_compression_repeats_what_pillow_did(tmp_path, mode, options):
    image = Image.fromarray(IMG).convert(mode)
    image.save(path := tmp_path / "a.jpg", **options)
    write_png(tmp_path / "a.png", IMG, compression := compression_of(path))
    assert compression_of(tmp_path / "a.png") == compression
    np.testing.assert_array_equal(compression(np.array(image.convert("RGB"))), read_image(path))


def test_chroma_that_is_halved_down_alone_is_repeated(tmp_path):
    sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_440]
    cv2.imwrite(path := str(tmp_path / "a.jpg"), IMG[..., ::-1], sampling)
    found, expected = compression_of(path), read_image(path).astype(int)
    errors = [np.abs(found._replace(subsampling=n)(IMG) - expected).mean() for n in range(4)]
    assert found.subsampling == 3
    assert errors[3] < min(errors[:3]) * 0.7


def test_cmyk_gives_its_table_for_rgb(tmp_path):
    Image.fromarray(IMG).convert("CMYK").save(path := tmp_path / "a.jpg", qtables=[RAMP])
    expected = through(IMG, qtables=[RAMP], subsampling=0)
    np.testing.assert_array_equal(compression_of(path)(IMG), expected)


def test_the_coarsest_16_bit_steps_leave_flat_grey(tmp_path):
    Image.fromarray(IMG).convert("L").save(file := io.BytesIO(), "JPEG", qtables=[[300] * 64])
    coarse = file.getvalue().replace((300).to_bytes(2) * 64, (8192).to_bytes(2) * 64)
    (path := tmp_path / "a.jpg").write_bytes(coarse)
    assert (compression_of(path)(IMG) == 128).all()


def test_other_files_have_no_compression_and_a_damaged_one_is_an_error(tmp_path):
    (workflow := PngInfo()).add_text("workflow", "x" * 2**21, zip=True)
    assert compression_of(save(tmp_path / "a.png", IMG, pnginfo=workflow)) is None
    assert compression_of(save(tmp_path / "a.webp", IMG)) is None
    (tmp_path / "a.jpg").write_bytes(b"\xff\xd8\xff")
    with pytest.raises(ImageError, match=r"a\.jpg"):
        compression_of(tmp_path / "a.jpg")


def test_format_1_is_read_and_a_later_one_is_refused(tmp_path):
    for version in (1, 2):
        (text := PngInfo()).add_text("mmsid", json.dumps({"format": version, "jpeg": [[RAMP], 2]}))
        save(tmp_path / f"{version}.png", IMG, pnginfo=text)
    assert compression_of(tmp_path / "1.png") == ([RAMP], 2)
    with pytest.raises(InputError, match="Upgrade mmsid") as caught:
        compression_of(tmp_path / "2.png")
    assert not isinstance(caught.value, ImageError)  # Callers pass over those.


def test_pairs_are_sorted_and_hold_only_reals_with_fakes(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        list_pairs(tmp_path / "none")
    for name in ("real/z", "real/a/b", "real/alone", "real/.hidden", "fake/x/orphan"):
        write_png(tmp_path / f"{name}.png", IMG)
    with pytest.raises(InputError, match="no pair"):
        list_pairs(tmp_path)
    for name in ("y/z", "x/z", "y/a/b", "x/.hidden", ".x/z"):
        write_png(tmp_path / f"fake/{name}.png", IMG)
    assert list_pairs(tmp_path) == [
        (f"{tmp_path}/real/a/b.png", [f"{tmp_path}/fake/y/a/b.png"]),
        (f"{tmp_path}/real/z.png", [f"{tmp_path}/fake/x/z.png", f"{tmp_path}/fake/y/z.png"]),
    ]
