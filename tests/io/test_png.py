"""Decoding only the middle of a PNG, against Pillow's whole picture."""

import io
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmsid.errors import ImageError
from mmsid.io import png
from mmsid.io.images import decode
from mmsid.io.inputs import Inputs
from mmsid.ops.crop import center_crop


def chunk(kind, content):
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def from_rows(rows, width, height, channels=3):
    """Any bytes are valid filtered pixels, so random ones try every filter."""
    header = width.to_bytes(4) + height.to_bytes(4) + bytes([8, 2 + 4 * (channels == 4), 0, 0, 0])
    stream = zlib.compress(rows.tobytes())
    pieces = (chunk(b"IDAT", stream[at : at + 999]) for at in range(0, len(stream), 999))
    return b"".join([png.SIGNATURE, chunk(b"IHDR", header), *pieces, chunk(b"IEND", b"")])


def random_rows(width, height, channels=3):
    rows = np.random.default_rng(width).integers(256, size=(height, 1 + width * channels))
    rows[:, 0] %= 5
    return rows.astype(np.uint8)


def check(data, size):
    whole = np.array(Image.open(io.BytesIO(data)).convert("RGB"))
    middle, info = decode(data, middle=size)
    np.testing.assert_array_equal(center_crop(middle, size), center_crop(whole, size))
    assert info == decode(data)[1]


@given(st.integers(64, 200), st.integers(64, 200), st.sampled_from([3, 4]), st.integers(1, 120))
def test_the_middle_is_pillows(width, height, channels, side):
    data = from_rows(random_rows(width, height, channels), width, height, channels)
    assert png.top_left(data, (width, height), 5, 7).size == (5, 7)
    check(data, (side, side + 3))


@pytest.mark.parametrize("mode", ["L", "LA", "P", "1"])
def test_other_modes_are_pillows(photo, mode):
    Image.fromarray(photo()).convert(mode).save(file := io.BytesIO(), "PNG")
    check(file.getvalue(), (64, 64))


def test_an_animations_middle_is_its_first_frames(photo):
    first, second = Image.fromarray(photo()), Image.fromarray(255 - photo())
    first.save(file := io.BytesIO(), "PNG", save_all=True, append_images=[second])
    check(file.getvalue(), (64, 64))


def test_an_interlaced_file_is_read(photo):
    img = photo(96, 80)
    passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
    rows = [row for x, y, dx, dy in (*passes, (0, 1, 1, 2)) for row in img[y::dy, x::dx]]
    stream = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    header = chunk(b"IHDR", (80).to_bytes(4) + (96).to_bytes(4) + bytes([8, 2, 0, 0, 1]))
    data = png.SIGNATURE + header + chunk(b"IDAT", stream) + chunk(b"IEND", b"")
    np.testing.assert_array_equal(decode(data)[0], img)
    check(data, (16, 16))


def test_a_cut_file_with_no_extension_is_still_an_input(tmp_path):
    (tmp_path / "upload").write_bytes(from_rows(random_rows(200, 200), 200, 200)[:5000])
    assert list(Inputs([str(tmp_path)])) == [str(tmp_path / "upload")]


def test_damage_below_the_middle_is_still_refused():
    rows = random_rows(200, 200)
    short, flipped = from_rows(rows[:-1], 200, 200), bytearray(from_rows(rows, 200, 200))
    flipped[-100] ^= 1
    rows[-1, 0] = 9
    for data in (short, bytes(flipped), from_rows(rows, 200, 200)):
        with pytest.raises(ImageError):
            decode(data, middle=(64, 64))
