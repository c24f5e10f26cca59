"""Decode an image file to the pixels that every command sees."""

import functools
import os

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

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
        with Image.open(path, formats=_FORMATS) as image:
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


def _as_stored(image: Image.Image) -> Image.Image:
    """Undo the rotation that Pillow applies to TIFF, and to no other format, as it loads."""
    if image.format != "TIFF":
        return image
    undo = _UNDO_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if undo is None else image.transpose(undo)


def _rgb(image: Image.Image) -> np.ndarray:
    if image.mode in ("I", "F"):
        raise ValueError("32-bit pixels have no fixed range; save the image with 8 or 16 bits")
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode == "P":
        image = image.convert("RGBA")  # Straight to RGB, a palette with alpha draws a warning.
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))
