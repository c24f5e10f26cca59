"""Small copies of images and videos, to embed in the report."""

import base64
import io
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from mmsid.io.images import decode
from mmsid.io.inputs import is_video

SIDE = 160
SECONDS = 5.0
MOST_BYTES = 100_000_000


def make_thumbnails(paths: Iterable[str]) -> dict[str, str]:
    """A ``data:`` URL by path. A file that is missing, broken, too large or too late has none."""
    deadline = time.monotonic() + SECONDS
    urls = {}
    for path in dict.fromkeys(paths):
        if time.monotonic() > deadline:
            break
        try:
            # A pipe or a device would block.
            if Path(path).is_file() and Path(path).stat().st_size <= MOST_BYTES:
                urls[path] = (
                    _of_video(path) if is_video(path) else _url(decode(path, upright=True)[0])
                )
        except Exception:  # No picture is worth a run's results.
            continue
    return urls


def _of_video(path: str) -> str:
    from mmsid.faces.frames import map_frames

    (middle,) = map_frames(Path(path), 1, _url).values()
    return middle


def _url(pixels: np.ndarray) -> str:
    """Made from the pixels alone, so that no place, date or camera goes with it."""
    image = Image.fromarray(pixels)
    image.thumbnail((SIDE, SIDE))
    image.save(file := io.BytesIO(), "JPEG", quality=75)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
