"""Read a photograph the way up that a viewer shows it."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from mmsid.errors import blame
from mmsid.io.images import read_image


def read_upright(path: Path) -> np.ndarray:
    """Return :func:`read_image`'s pixels with the EXIF rotation applied."""
    upright = Image.fromarray(read_image(path))
    with blame("the EXIF data is damaged"), Image.open(path) as image:
        # pillow-heif moves the tag out of the EXIF data.
        turn = image.info.get("original_orientation")
        turn = turn or image.getexif().get(ExifTags.Base.Orientation, 1)
    upright.getexif()[ExifTags.Base.Orientation] = turn
    ImageOps.exif_transpose(upright, in_place=True)
    return np.asarray(upright)
