"""A folder of reals and their aligned fakes, as ``mmsid synthesize`` leaves it.

``real/NAME.png`` is a lossless crop of the real ``NAME``, and ``fake/MAKER/NAME.png`` its twin.
The crop's text chunk ``mmsid`` holds the format's version and the source's JPEG settings.
"""

import io
import json
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile, get_sampling
from PIL.PngImagePlugin import PngImageFile, PngInfo

from mmsid.errors import ImageError, require
from mmsid.io.atomic import write_atomically
from mmsid.io.inputs import Inputs

FORMAT = 1
REALS, FAKES = "real", "fake"
_KEY = "mmsid"


class Compression(NamedTuple):
    """A JPEG's quantisation tables, and its chroma subsampling as Pillow numbers it."""

    tables: list[list[int]]
    subsampling: int

    def __call__(self, img: np.ndarray) -> np.ndarray:
        """Compress RGB pixels in the same way, and decode them."""
        file = io.BytesIO()
        Image.fromarray(img).save(file, "JPEG", qtables=self.tables, subsampling=self.subsampling)
        file.seek(0)
        return np.array(JpegImageFile(file))


def write_png(path: Path, img: np.ndarray, compression: Compression | None = None) -> None:
    text = PngInfo()
    text.add_text(_KEY, json.dumps({"format": FORMAT, "jpeg": compression}))
    Image.fromarray(img).save(file := io.BytesIO(), "PNG", pnginfo=text, compress_level=1)
    write_atomically(path, file.getvalue())


def compression_of(path: str | os.PathLike[str]) -> Compression | None:
    """How a JPEG file, or the source of one of our crops, was compressed. None if it was not."""
    try:
        with open(path, "rb") as file:
            start = file.read(2)
            file.seek(0)
            if start == b"\xff\xd8":
                image = JpegImageFile(file)
                tables = [list(table) for table in image.quantization.values()]
                return Compression(tables, max(get_sampling(image), 0))
            stored = PngImageFile(file).info.get(_KEY) if start == b"\x89P" else None
            jpeg = stored and json.loads(stored)["jpeg"]
            return Compression(*jpeg) if jpeg else None
    except Exception as error:  # Decoders raise many kinds of error on damaged files.
        raise ImageError(f"Cannot read {path}: {error}", str(error)) from error


def fake_folders(folder: Path) -> list[Path]:
    """The folder of each autoencoder that has written into ``folder``."""
    return sorted(path for path in (folder / FAKES).glob("[!.]*") if path.is_dir())


def list_pairs(folder: Path) -> list[tuple[str, list[str]]]:
    """Each real's path with the paths of its fakes, sorted. A real with none is left out."""
    require(folder.is_dir(), f"There is no folder {folder}.")
    reals, makers = folder / REALS, fake_folders(folder)
    pairs = []
    for real in sorted(Inputs([str(reals)])) if reals.is_dir() else ():
        twins = (maker / Path(real).relative_to(reals) for maker in makers)
        if fakes := [str(twin) for twin in twins if twin.is_file()]:
            pairs.append((real, fakes))
    require(
        pairs,
        f"{folder} holds no pair of {REALS}/NAME and {FAKES}/AUTOENCODER/NAME. "
        f"Make pairs with: mmsid synthesize REALS --out {folder}",
    )
    return pairs
