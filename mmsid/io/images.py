"""Decode an image file to the pixels that every command sees."""

import contextlib
import functools
import os
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from mmsid.errors import ImageError

EXTENSIONS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif"),
    *(".tif", ".tiff", ".bmp", ".gif"),
)
MIN_SIDE = 64

# Naming the formats keeps Pillow from handing a disguised PostScript file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")
_UNDO_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Return a file's stored pixels as RGB, HWC, uint8.

    EXIF rotation is ignored, since it would move the compression grid. Alpha is dropped, and
    16-bit values keep their high byte.

    Raises:
        ImageError: The file is missing, empty, truncated, not an image, or too small to score.
    """
    _register_heif()
    try:
        if os.path.getsize(path) == 0:
            raise ValueError("the file is empty")
        # Given a path, Pillow maps an uncompressed TIFF into memory, and garbles a rotated one.
        with _strict(), open(path, "rb") as file, Image.open(file, formats=_FORMATS) as image:
            if min(image.size) < MIN_SIDE:
                raise ValueError(f"{image.width}x{image.height} is under {MIN_SIDE} pixels a side")
            return _rgb(_as_stored(image))
    except Exception as error:  # Decoders raise many kinds of error on damaged files.
        reason = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        if isinstance(error, UnidentifiedImageError):
            reason = "not an image in a known format"
        raise ImageError(f"Cannot read {path}: {reason}", reason) from error


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


@contextlib.contextmanager
def _strict() -> Iterator[None]:
    """Refuse truncated files even where other code has told Pillow to fill them in."""
    lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        yield
    finally:
        if lenient:  # Writing back a False could undo another thread's restore.
            ImageFile.LOAD_TRUNCATED_IMAGES = True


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
