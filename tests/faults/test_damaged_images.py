"""A damaged image gives its own pixels or an error, and an odd but whole one gives Pillow's."""

import contextlib
import io
import re
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from mmsid.errors import ImageError
from mmsid.io.images import decode
from tests.faults import damage
from tests.faults.damaged_images import FORMATS, copies, encoded, whole
from tests.pictures import picture

pytestmark = pytest.mark.filterwarnings("ignore")
EACH = 60 if damage.FULL else 12
JPEGS = [ending for ending in FORMATS if ending.endswith("jpg")]


def pillows(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def misread(data, original):
    with contextlib.suppress(ImageError):
        return not np.array_equal(decode(data)[0], pillows(original))
    return False


def assert_reads_as(data, original):
    np.testing.assert_array_equal(decode(data)[0], pillows(original), strict=True)


@pytest.mark.parametrize("ending", FORMATS)
def test_damage_that_the_format_shows_is_refused(ending):
    found = [(kind, shows, misread(d, whole(ending))) for kind, d, shows in copies(ending, EACH)]
    assert [kind for kind, shows, wrong in found if shows and wrong] == []


@pytest.mark.parametrize("ending", JPEGS)
def test_a_jpeg_that_libjpeg_calls_corrupt_is_refused(ending, capfd):
    """OpenCV prints libjpeg's first warning. A few stray bytes are what cameras leave."""
    warned, stray = 0, r"\d\d extraneous.*0x(?!d9)|([2-9]|\d\d)\d{3} extraneous"
    for kind, data, _ in copies(ending, EACH):
        if kind not in ("other", "header", "cut"):
            cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
            warning = capfd.readouterr().err
            if re.search(rf"premature|bad Huffman|found marker|{stray}", warning):
                warned += 1
                assert not misread(data, whole(ending)), (kind, warning)
    assert warned > EACH


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("flat", [None, 0, 255])
def test_a_whole_file_is_read_whatever_follows_it(ending, flat):
    """Flat areas compress to runs of zeros, which are no damage."""
    image = picture(1, 512, 256)
    if flat is not None:
        image[16:] = flat
    data = encoded(ending, image)
    for tail in (b"", b"\n", bytes(4096), damage.OTHERS["noise"]):
        assert_reads_as(data + tail, data)


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("subsampling", [0, 1, 2])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"quality": 100}, {"quality": 3}])
def test_jpeg_pixels_are_pillows(mode, subsampling, options):
    image = np.asarray(Image.fromarray(picture(2, 67, 101)).convert(mode))
    data = encoded("jpg", image, subsampling=subsampling, **options)
    assert_reads_as(data, data)
    np.testing.assert_array_equal(decode(data, middle=(64, 64))[0], pillows(data)[:, 18:-18])


@pytest.mark.parametrize("sampling", [0x411111, 0x121111])
def test_rare_chroma_sampling_is_pillows(sampling):
    options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    data = cv2.imencode(".jpg", picture(2, 67, 101), options)[1].tobytes()
    assert_reads_as(data, data)


def before(marker, stray):
    return lambda data: data.replace(marker, stray + marker)


QUIRKS = {
    "stray bytes among the tables": before(b"\xff\xdb\x00", b"stray bytes" * 9),
    "a word's rest after the scan": before(b"\xff\xd9", b"\x12\x34\x56\x78\x9a\xbc\xde"),
    "a buffer's rest after the scan": before(b"\xff\xd9", bytes(range(1, 251)) * 4),
    "zeros after the scan": before(b"\xff\xd9", bytes(700)),
    "fill bytes": before(b"\xff\xd9", b"\xff" * 99),
    "zeros before a restart": before(b"\xff\xd1", bytes(40)),
    "an unknown JFIF version": lambda data: data.replace(b"JFIF\0\x01", b"JFIF\0\x07"),
    "a phone's scan header": lambda data: data.replace(b"\x11\x00\x3f\x00", b"\x11\0\0\0", 1),
    "a thumbnail": before(b"\xff\xc0\x00", b"\xff\xe5\x00\x06\xff\xd8\xff\xd9"),
    "a broken profile": before(b"\xff\xdb\x00", b"\xff\xe2\x00\x12ICC_PROFILE\0\x07\x02ab"),
}


@pytest.mark.parametrize("quirk", QUIRKS)
@pytest.mark.parametrize("ending", JPEGS)
def test_a_jpeg_quirk_is_no_damage_and_hides_none(ending, quirk):
    data = QUIRKS[quirk](whole(ending))
    assert_reads_as(data, whole(ending))
    with pytest.raises(ImageError, match="truncated"):
        decode(data[: len(data) * 2 // 3] + b"\xff\xd9")


def test_zeros_that_stand_in_for_a_scans_end_are_no_padding():
    with pytest.raises(ImageError, match="truncated"):
        decode(whole("jpg")[:-300] + bytes(50_000) + b"\xff\xd9")


def test_a_jpeg_strip_that_ends_early_is_refused():
    data = whole("jpeg.tif")
    with pytest.raises(ImageError, match="truncated"):
        decode(data[:2000] + b"\xff\xd9" + data[2002:])


def chunk(kind, content, wrong=0):
    return (
        len(content).to_bytes(4) + kind + content + (zlib.crc32(kind + content) ^ wrong).to_bytes(4)
    )


@pytest.mark.parametrize("place", [33, -12])
@pytest.mark.parametrize("kind", [b"tEXt", b"iCCP", b"prVt"])
def test_a_wrong_checksum_of_png_metadata_is_no_damage(place, kind):
    data = whole("png")
    assert_reads_as(data[:place] + chunk(kind, b"a\0b", wrong=1) + data[place:], data)


def test_a_png_needs_its_palette_and_not_its_end():
    assert_reads_as(whole("png")[:-12], whole("png"))
    with pytest.raises(ImageError, match="damaged"):
        decode(whole("palette.png").replace(b"PLTE", b"pLTE"))


def test_a_png_with_fewer_rows_than_its_header_says_is_refused():
    data = whole("png")
    taller = chunk(b"IHDR", data[16:20] + (200).to_bytes(4) + data[24:29])
    with pytest.raises(ImageError):
        decode(data[:8] + taller + data[33:])
    for value in (91, 92):  # What the check marks the last pixel with.
        flat = encoded("png", np.full((64, 64), value, np.uint8))
        assert_reads_as(flat, flat)


@pytest.mark.parametrize("ending", ["jpg", "cmyk.jpg", "png", "webp", "tif", "avif", "heic"])
def test_upright_is_pillows(ending):
    exif = Image.Exif()
    for orientation in range(1, 9):
        exif[ExifTags.Base.Orientation] = orientation
        data = encoded(ending, picture(3, 64, 80), exif=exif.tobytes())
        expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
        pixels, info = decode(data, upright=True)
        np.testing.assert_array_equal(pixels, expected)
        assert (info.width, info.height) == expected.size


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
def test_damaged_exif_is_passed_over(ending):
    data = encoded(ending, exif=b"Exif\0\0not a TIFF header")
    np.testing.assert_array_equal(decode(data, upright=True)[0], pillows(whole(ending)))
