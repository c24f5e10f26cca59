"""Decode an image file to the pixels that every command sees."""

import contextlib
import functools
import io
import os
import threading
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, PngImagePlugin, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from mmsid.errors import ImageError
from mmsid.io import integrity, png
from mmsid.io.jpeg import jpeg_pixels

EXTENSIONS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif"),
    *(".tif", ".tiff", ".bmp", ".gif"),
)
MIN_SIDE = 64
MAX_PIXELS = 256_000_000

# Naming the formats keeps Pillow from handing a disguised PostScript file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")
_CONTAINERS: dict[str | None, str] = {"MPO": "JPEG"}  # A phone's JPEG, with a second image.
_UNDO_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
_switching = threading.Lock()
_decoding: list[tuple[bool, int | None, int]] = []
if os.name == "posix":  # A child must not inherit a lock that another thread holds.
    os.register_at_fork(
        before=_switching.acquire,
        after_in_parent=_switching.release,
        after_in_child=_switching.release,
    )


class ImageInfo(NamedTuple):
    """What a file's header says. ``container`` is empty for pixels that came from no file."""

    container: str
    width: int
    height: int
    jpeg_quality: int | None


class Snapshot:
    """An image that is decoded at once, since its owner may change or close it."""

    def __init__(self, decoder: "Callable[[Source], Decoded]", source: "Source") -> None:
        try:
            self.result: Decoded | ImageError = decoder(source)
        except ImageError as error:
            self.result = error


Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Snapshot
Decoded = tuple[np.ndarray, ImageInfo]


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Return a file's pixels, as :func:`decode` does."""
    return decode(path)[0]


def decode(source: Source, middle: tuple[int, int] | None = None, upright: bool = False) -> Decoded:
    """Return the stored pixels as RGB, HWC, uint8, and what the header says.

    EXIF rotation is ignored, since it would move the compression grid. Alpha is dropped, and
    16-bit values keep their high byte. Of an animation, this is the first frame.

    Args:
        source: A path, a file's bytes, a Pillow image, or a uint8 array with RGB last.
        middle: The (height, width) of a centre crop that will follow. Pixels that it would
            drop may then be left out, which saves copying a large image.
        upright: Whether to apply the EXIF rotation after all, as face detection needs.

    Raises:
        ImageError: The file is missing, empty, not an image, too small or large, or damaged in
            a way that its format shows.
    """
    if isinstance(source, Snapshot):
        if isinstance(source.result, ImageError):
            raise source.result
        return source.result
    try:
        with our_limits(), _opened(source) as (image, file):
            _check_size(*image.size)
            container, quality = _CONTAINERS.get(image.format, image.format), jpeg_quality(image)
            if file and middle and not upright and (part := _middle_of_png(image, file, middle)):
                return _rgb(part), ImageInfo("PNG", *image.size, None)
            if file and (pixels := _checked(image, file)) is not None:
                if upright and (turn := _turn_upright(image)) is not None:
                    pixels = np.array(Image.fromarray(pixels).transpose(turn))
                height, width = pixels.shape[:2]
                if middle is not None:
                    left, top, right, bottom = _around_middle((width, height), middle)
                    pixels = pixels[top:bottom, left:right].copy()
                return pixels, ImageInfo("JPEG", width, height, quality)
            # A caller's TIFF forgets its rotation once it is loaded.
            if not upright and image is not source:
                image = _as_stored(image)
            image.load()
            if upright and (turn := _turn_upright(image)) is not None:
                image = image.transpose(turn)
            info = ImageInfo(container or "", *image.size, quality)
            if middle is not None:
                image = image.crop(_around_middle(image.size, middle))
            return _rgb(image), info
    except Exception as error:  # Decoders raise many kinds of error on damaged files.
        reason = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        if isinstance(error, UnidentifiedImageError):
            reason = "not an image in a known format"
        if isinstance(error, Image.DecompressionBombError):
            reason = f"the image is over {MAX_PIXELS // 10**6} megapixels"
        name = source if isinstance(source, str | os.PathLike) else "the image"
        raise ImageError(f"Cannot read {name}: {reason}", reason) from error


def looks_like_image(path: str) -> bool:
    """Whether a file starts as an image does. Not TIFF: a camera's raw files start alike."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                if file.read(8) == png.SIGNATURE:  # Opening it would read and check all of it.
                    return True
        with our_limits(), _opened(path) as (image, _):
            return image.format != "TIFF"
    except Exception as error:
        return isinstance(error, Image.DecompressionBombError)


def jpeg_quality(image: Image.Image) -> int | None:
    """The libjpeg quality whose luminance table is nearest to a JPEG file's."""
    if not (tables := getattr(image, "quantization", None)):
        return None
    return _nearest_quality(tuple(tables[min(tables)]))


@functools.lru_cache(256)
def _nearest_quality(table: tuple[int, ...]) -> int:
    return int(np.abs(_luminance_tables() - table).sum(1).argmin()) + 1


@functools.cache
def _luminance_tables() -> np.ndarray:
    """libjpeg's tables for qualities 1 to 100, which scale the one that it writes at 50."""
    Image.new("L", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=50)
    base = np.array(JpegImageFile(io.BytesIO(file.getvalue())).quantization[0])
    quality = np.arange(1, 101)[:, None]
    percent = np.where(quality < 50, 5000 // quality, 200 - 2 * quality)
    return ((base * percent + 50) // 100).clip(1, 255)


@contextlib.contextmanager
def _opened(
    source: str | os.PathLike[str] | bytes | Image.Image | np.ndarray,
) -> Iterator[tuple[Image.Image, BinaryIO | None]]:
    if isinstance(source, np.ndarray):
        if (
            source.dtype != np.uint8
            or source.ndim not in (2, 3)
            or source.shape[2:] not in ((), (3,), (4,))
        ):
            raise ValueError(f"an array must be uint8 (H, W, 3), not {source.dtype} {source.shape}")
        source = Image.fromarray(source)
    if isinstance(source, Image.Image):
        yield source, None
        return
    _register_heif()
    if not (len(source) if isinstance(source, bytes) else os.path.getsize(source)):
        is_file = isinstance(source, bytes) or os.path.isfile(source)
        raise ValueError("the file is empty" if is_file else "not a regular file")
    # Given a path, Pillow maps an uncompressed TIFF into memory, and garbles a rotated one.
    with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as stored:
        file: BinaryIO = stored
        if file.read(8) == png.SIGNATURE:
            file = io.BytesIO(png.sound_png(_content(file)))
        with Image.open(file, formats=_FORMATS) as image:
            yield image, file


def _content(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _middle_of_png(
    image: Image.Image, file: BinaryIO, middle: tuple[int, int]
) -> Image.Image | None:
    box = _around_middle(image.size, middle)
    if image.format != "PNG" or box[2] * box[3] > 0.8 * image.width * image.height:
        return None
    corner = png.top_left(_content(file), image.size, *box[2:])
    return corner and corner.crop(box)


def _checked(image: Image.Image, file: BinaryIO) -> np.ndarray | None:
    """Refuse a damaged file. Checking a JPEG decodes it, so its pixels are returned."""
    if isinstance(image, JpegImageFile):
        return jpeg_pixels(_content(file), image.mode)
    if isinstance(image, TiffImageFile):
        integrity.check_tiff(file, image)
    elif isinstance(image, PngImagePlugin.PngImageFile):
        png.load_png(image, file)
    elif image.format == "WEBP":
        integrity.check_webp(_content(file))
    elif image.format in ("AVIF", "HEIF"):
        integrity.check_heif(_content(file))
    return None


def _turn_upright(image: Image.Image) -> Image.Transpose | None:
    try:
        orientation = int(image.getexif()[ExifTags.Base.Orientation])
    except Exception:  # There is none, or the EXIF is damaged, which viewers pass over too.
        return None
    return _UNDO_ORIENTATION.get({6: 8, 8: 6}.get(orientation, orientation))


def _check_size(width: int, height: int) -> None:
    if min(width, height) < MIN_SIDE:
        raise ValueError(f"{width}x{height} is under {MIN_SIDE} pixels a side")
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def _around_middle(size: tuple[int, int], middle: tuple[int, int]) -> tuple[int, int, int, int]:
    """Trim opposite sides alike, by an even number, so that the centre rounds as before."""
    x, y = (max(have - want, 0) // 4 * 2 for have, want in zip(size, middle[::-1], strict=True))
    return x, y, size[0] - x, size[1] - y


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


@contextlib.contextmanager
def our_limits() -> Iterator[None]:
    """Set Pillow's global switches while any of our threads decodes, and no longer.

    Truncated files are refused even where other code has told Pillow to fill them in. A PNG may
    hold much text, as generators store their whole workflow there.
    """
    with _switching:
        theirs = _switch(False, MAX_PIXELS, PngImagePlugin.MAX_TEXT_MEMORY)
        _decoding.append(_decoding[0] if _decoding else theirs)
    try:
        yield
    finally:
        with _switching:
            theirs = _decoding.pop()
            if not _decoding:
                _switch(*theirs)


def _switch(truncated: bool, pixels: int | None, text: int) -> tuple[bool, int | None, int]:
    before = ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK
    ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS = truncated, pixels
    PngImagePlugin.MAX_TEXT_CHUNK = text
    return before


def _as_stored(image: Image.Image) -> Image.Image:
    """Undo the rotation that the TIFF and HEIF decoders, and no others, apply as they load."""
    if image.format == "TIFF":
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    else:
        orientation = image.info.get("original_orientation")  # Only pillow-heif sets it.
    undo = _UNDO_ORIENTATION.get(orientation or 1)
    return image if undo is None else image.transpose(undo)


def _rgb(image: Image.Image) -> np.ndarray:
    if image.mode in ("I", "F"):
        raise ValueError("32-bit pixels have no fixed range; save the image with 8 or 16 bits")
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode == "P":
        image = image.convert("RGBA")  # Straight to RGB, a palette with alpha draws a warning.
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))
