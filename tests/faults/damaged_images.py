"""An image in each supported format, and the damage that each format must show."""

import functools
import io

import pillow_heif
from PIL import Image

from tests.faults import damage
from tests.pictures import picture

_ALL = {"cut", "cut_and_closed", "flipped", "zeroed", "doubled", "zero_tail", "header", "crlf"}
_ENDS = {"cut", "cut_and_closed", "zero_tail"}
# A file name's ending: Pillow's options, and the kinds of damage that never change a score.
FORMATS = {
    "png": ({}, _ALL),
    "palette.png": ({}, _ALL),
    "jpg": ({}, _ENDS),
    "progressive.jpg": ({"progressive": True}, _ENDS),
    "restarts.jpg": ({"restart_marker_rows": 1}, _ENDS),
    "cmyk.jpg": ({}, _ENDS),
    "webp": ({}, _ENDS),
    "lossless.webp": ({"lossless": True}, _ENDS),
    "avif": ({}, _ENDS),
    "heic": ({}, _ENDS | {"zeroed"}),
    "gif": ({}, _ENDS),
    "deflate.tif": ({"compression": "tiff_adobe_deflate"}, _ALL - {"header"}),
    "lzw.tif": ({"compression": "tiff_lzw"}, {"cut", "cut_and_closed"}),
    "jpeg.tif": ({"compression": "jpeg"}, {"cut", "cut_and_closed"}),
    "tif": ({}, {"cut"}),
    "bmp": ({}, {"cut"}),
}


def encoded(ending, image=None, **options):
    pillow_heif.register_heif_opener()
    image = Image.fromarray(picture(0, 128, 160) if image is None else image)
    if mode := {"palette.png": "P", "cmyk.jpg": "CMYK"}.get(ending):
        image = image.convert(mode)
    container = Image.registered_extensions()["." + ending.rpartition(".")[2]]
    image.save(file := io.BytesIO(), container, **FORMATS[ending][0] | options)
    return file.getvalue()


whole = functools.cache(encoded)


def copies(ending, each):
    """Yield each copy's kind, its bytes, and whether the format must show that damage."""
    for kind, data in damage.copies(whole(ending), each):
        padding = ending.endswith(("webp", "avif", "heic")) and data[:-64] == whole(ending)[:-64]
        yield kind, data, kind in FORMATS[ending][1] | {"other"} and not padding
