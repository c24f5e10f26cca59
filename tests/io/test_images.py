import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile

from mmsid.errors import ImageError
from mmsid.io.images import EXTENSIONS, read_image

pytestmark = pytest.mark.filterwarnings("error")

LOSSLESS = {"png": {}, "bmp": {}, "tiff": {}, "webp": {"lossless": True, "exact": True}}
LOSSLESS["tif"] = {"compression": "tiff_lzw"}
FORMATS = ["jpg", "png", "webp", "tiff", "tif", "bmp", "gif", "avif", "heic"]


@pytest.fixture(scope="module")
def img(photo):
    return photo(70, 90)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    pillow_heif.register_heif_opener()

    def save(image, extension="png", **options):
        path = tmp_path_factory.mktemp("image") / f"image.{extension}"
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image.save(path, **LOSSLESS.get(extension, {}), **options)
        return path

    return save


def assert_reads_as(path, expected):
    found = read_image(path)
    np.testing.assert_array_equal(found, expected, strict=True)
    assert found.flags.c_contiguous
    assert found.flags.writeable


@pytest.mark.parametrize("extension", LOSSLESS)
def test_every_lossless_container_gives_the_same_rgb(save, img, extension):
    assert_reads_as(save(img, extension), img)


def test_jpeg_equals_opencv(save, img):
    path = save(img, "jpg")
    assert abs(read_image(path).astype(int) - cv2.imread(str(path))[..., ::-1]).mean() < 0.05


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_listed_extension_decodes(save, img, extension):
    assert abs(read_image(save(img, extension[1:])).astype(int) - img).mean() < 8


@pytest.mark.parametrize("extension", ["png", "tiff"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_16_bits_are_scaled_and_not_clipped(tmp_path, img, extension, channels):
    deep = img.astype(np.uint16) * 256 + 200
    stored = {1: deep[..., 0], 3: deep[..., ::-1], 4: deep[..., [2, 1, 0, 0]]}[channels]
    path = tmp_path / f"deep.{extension}"
    assert cv2.imwrite(str(path), stored)
    assert_reads_as(path, img[..., [0, 0, 0]] if channels == 1 else img)


def test_big_endian_16_bits(save, img):
    deep = (img[..., 0].astype(np.uint16) * 256 + 200).astype(">u2")
    image = Image.frombytes("I;16B", deep.shape[::-1], deep.tobytes())
    assert_reads_as(save(image, "tiff"), img[..., [0, 0, 0]])


@pytest.mark.parametrize("extension", ["png", "tiff", "webp"])
def test_alpha_is_dropped_and_not_blended(save, img, extension):
    assert_reads_as(save(np.dstack((img, img[::-1, :, 0])), extension), img)


def test_grey_fills_three_channels(save, img):
    grey = img[..., [0, 0, 0]]
    assert_reads_as(save(img[..., 0]), grey)
    assert_reads_as(save(img[..., :2]), grey)
    assert_reads_as(save(img[..., 0] > 127), (grey > 127) * np.uint8(255))


@pytest.mark.parametrize(
    ("extension", "options"),
    [("png", {}), ("png", {"transparency": bytes(range(64))}), ("gif", {"transparency": 3})],
)
def test_a_palette_is_looked_up(save, img, extension, options):
    image = Image.fromarray(img).quantize(64)
    colours = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
    assert_reads_as(save(image, extension, **options), colours[np.asarray(image)])


def test_cmyk_becomes_rgb(save, img):
    inks = np.dstack((255 - img, np.zeros_like(img[..., 0])))
    image = Image.frombytes("CMYK", img.shape[1::-1], inks.tobytes())
    assert_reads_as(save(image, "tiff"), img)
    assert abs(read_image(save(image, "jpg", quality=100)).astype(int) - img).max() <= 3


def test_an_animation_gives_its_first_frame(save, img):
    assert_reads_as(save(img, save_all=True, append_images=[Image.fromarray(255 - img)]), img)


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tiff", "tif", "avif", "heic"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_rotation_is_ignored(save, img, extension, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_reads_as(save(img, extension, exif=exif.tobytes()), read_image(save(img, extension)))


@pytest.mark.parametrize("extension", ["tiff", "tif"])
@pytest.mark.parametrize("mode", ["L", "RGBA"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_rotated_tiff_in_any_mode_is_read_as_stored(save, img, extension, mode, orientation):
    image = Image.fromarray(img).convert(mode)
    path = save(image, extension, tiffinfo={ExifTags.Base.Orientation: orientation})
    assert_reads_as(path, np.asarray(image.convert("RGB")))


def test_the_content_decides_the_format(save, img):
    path = save(img)
    assert_reads_as(path.rename(path.with_suffix(".jpg")), img)


@pytest.mark.filterwarnings("ignore")
@given(extension=st.sampled_from(FORMATS), share=st.floats(0.01, 0.9))
def test_a_truncated_file_is_refused(save, img, extension, share):
    path = save(img, extension)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(ImageError, match=path.name):
        read_image(path)


@pytest.mark.parametrize("extension", ["jpg", "png"])
def test_a_truncated_file_is_refused_when_pillow_is_told_to_accept_it(
    save, img, extension, monkeypatch
):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    path = save(img, extension)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(ImageError, match="truncated"):
        read_image(path)
    assert ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "the file is empty"),
        (b"<html>404</html>", "not an image in a known format"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 99 99\n", "not an image in a known format"),
        (None, "No such file or directory"),
    ],
)
def test_an_unusable_file_is_named_with_its_reason(tmp_path, content, reason):
    path = tmp_path / "bad.png"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ImageError) as caught:
        read_image(path)
    assert caught.value.reason == reason
    assert str(caught.value) == f"Cannot read {path}: {reason}"


def test_64_pixels_a_side_is_the_least(save, photo):
    assert read_image(save(photo(64, 64))).shape == (64, 64, 3)
    with pytest.raises(ImageError, match="200x63 is under 64"):
        read_image(save(photo(63, 200)))


def test_float_pixels_are_refused(save, img):
    with pytest.raises(ImageError, match="32-bit"):
        read_image(save(img[..., 0] / np.float32(255), "tiff"))
