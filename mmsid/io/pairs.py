"""A folder of reals and their aligned fakes, as ``mmsid synthesize`` leaves it.

``real/NAME.png`` is a lossless crop of the real ``NAME``, and ``fake/MAKER/NAME.png`` its twin.
The crop's text chunk ``mmsid`` holds the format's version and the source's JPEG settings.
"""

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile, PngInfo

from mmsid.errors import ImageError, InputError, require
from mmsid.io.atomic import write_atomically
from mmsid.io.images import our_limits
from mmsid.io.inputs import Inputs

FORMAT = 1
REALS, FAKES = "real", "fake"
_KEY = "mmsid"
_444, _422, _420, _440 = range(4)
# Whether chroma has fewer samples than luma, across and down.
_SUBSAMPLING = {(False, False): _444, (True, False): _422, (True, True): _420, (False, True): _440}
_LONGEST_SIDE = 65500
_COARSEST = 4095  # This step rounds every coefficient to zero. Larger ones overflow in libjpeg.


class Compression(NamedTuple):
    """A JPEG's quantisation tables, luma's first, and its chroma subsampling.

    Subsampling 0, 1 and 2 are 4:4:4, 4:2:2 and 4:2:0, as in Pillow, and 3 is 4:4:0.
    """

    tables: list[list[int]]
    subsampling: int

    def __call__(self, img: np.ndarray) -> np.ndarray:
        """Compress RGB pixels in the same way, and decode them."""
        if max(img.shape[:2]) > _LONGEST_SIDE:
            raise ImageError(f"JPEG holds at most {_LONGEST_SIDE} pixels a side")
        if self.subsampling == _440:  # Pillow cannot write it, but it is 4:2:2 on its side.
            tables = [np.reshape(table, (8, 8)).T.ravel().tolist() for table in self.tables]
            return Compression(tables, _422)(img.swapaxes(0, 1)).swapaxes(0, 1).copy()
        file = io.BytesIO()
        Image.fromarray(img).save(file, "JPEG", qtables=self.tables, subsampling=self.subsampling)
        file.seek(0)
        return np.array(JpegImageFile(file))


def stored_name(name: str | Path) -> Path:
    """Where a real's crop, and each of its fakes, lies below its own folder."""
    return Path(f"{name}.png")


def write_png(path: Path, img: np.ndarray, compression: Compression | None = None) -> None:
    """Write a crop or a fake in one step, with the text chunk that marks it as ours."""
    text = PngInfo()
    text.add_text(_KEY, json.dumps({"format": FORMAT, "jpeg": compression}))
    Image.fromarray(img).save(file := io.BytesIO(), "PNG", pnginfo=text, compress_level=1)
    write_atomically(path, file.getvalue())


def compression_of(path: str | os.PathLike[str]) -> Compression | None:
    """How a JPEG file, or the source of one of our crops, was compressed. None if it was not."""
    with _header(path) as image:
        if isinstance(image, JpegImageFile):
            return _compression(image)
        jpeg = _chunk(image, path).get("jpeg")
        return Compression(*jpeg) if jpeg else None


def is_ours(path: Path) -> bool:
    """Whether :func:`write_png` wrote a file."""
    with _header(path) as image:
        return bool(_chunk(image, path))


@contextmanager
def _header(path: str | os.PathLike[str]) -> Iterator[Image.Image | None]:
    """Open a JPEG or PNG file without decoding it. Any other kind gives None."""
    try:
        with our_limits(), open(path, "rb") as file:
            kind = {b"\xff\xd8": JpegImageFile, b"\x89P": PngImageFile}.get(file.read(2))
            file.seek(0)
            yield kind(file) if kind else None
    except InputError:
        raise
    except Exception as error:  # Decoders raise many kinds of error on damaged files.
        raise ImageError(f"Cannot read {path}: {error}", str(error)) from error


def _chunk(image: Image.Image | None, path: str | os.PathLike[str]) -> dict[str, Any]:
    if image is None or _KEY not in image.info:
        return {}
    chunk = json.loads(image.info[_KEY])
    require(
        chunk["format"] <= FORMAT,
        f"{path} is in format {chunk['format']}, and this mmsid reads {FORMAT}. Upgrade mmsid.",
    )
    return chunk


def _compression(image: JpegImageFile) -> Compression | None:
    if not image.quantization:  # Lossless JPEG.
        return None
    _, across, down, numbers = zip(*image.layer[:3], strict=True)
    while numbers[-2:-1] == numbers[-1:]:  # Pillow gives the last table to the channels after it.
        numbers = numbers[:-1]
    tables = [[min(step, _COARSEST) for step in image.quantization[n]] for n in numbers]
    return Compression(tables, _SUBSAMPLING[across[-1] < across[0], down[-1] < down[0]])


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
