"""Compare a folder of pairs with its reals: what it lacks, and what it must keep."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from mmsid.errors import ImageError, require
from mmsid.io.images import read_image
from mmsid.io.inputs import is_video
from mmsid.io.pairs import (
    FAKES,
    REALS,
    Compression,
    compression_of,
    fake_folders,
    is_ours,
    stored_name,
)
from mmsid.ops.crop import crop_on_grid

T = TypeVar("T")
Autoencoders = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

AUTOENCODER = "stabilityai/sd-vae-ft-mse"
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_LONGEST_NAME = 255


class Job(NamedTuple):
    """One real: its crop, and the path of each missing fake by its autoencoder."""

    source: Path
    real: Path
    crop: np.ndarray
    compression: Compression | None
    missing: dict[str, Path]
    orphans: list[Path]  # Fakes whose real is gone, and which may be of other pixels.


class PairStore:
    """A folder of pairs, which need not exist. Nothing here writes to it.

    Attributes:
        makers: Where each of the autoencoders' fakes go.
        others: The folders of fakes that other autoencoders have left.
    """

    def __init__(self, folder: Path, autoencoders: Autoencoders) -> None:
        self.reals, self.makers = folder / REALS, _fake_folder_of_each(autoencoders, folder)
        self.others = [path for path in fake_folders(folder) if path not in self.makers.values()]

    def crop_of(self, name: Path) -> Path:
        return self.reals / stored_name(name)

    def job(self, root: Path, name: Path, size: int) -> Job:
        """Compare one input with what is stored of it. ImageError says why to pass it over."""
        source, stored, real = root / name, stored_name(name), self.crop_of(name)
        if is_video(source):
            raise ImageError("it is a video")
        if len(os.fsencode(stored.name)) > _LONGEST_NAME:
            raise ImageError("its name is too long to take .png")
        crop = crop_on_grid(read_image(source), size)
        missing, orphans = {maker: path / stored for maker, path in self.makers.items()}, []
        if not _is_stored(real):
            fakes = sorted([*missing.values(), *(path / stored for path in self.others)])
            orphans = list(filter(_is_stored, fakes))
        elif np.array_equal(crop, _read_stored(read_image, real)):
            missing = {maker: path for maker, path in missing.items() if not _is_stored(path)}
        else:
            raise ImageError(
                f"{real} is of another --size, or the image has changed. "
                "Delete that crop to make the pair again, or write to another folder."
            )
        return Job(source, real, crop, compression_of(source), missing, orphans)


def _fake_folder_of_each(autoencoders: Autoencoders, folder: Path) -> dict[str, Path]:
    given = [autoencoders] if isinstance(autoencoders, str | os.PathLike) else autoencoders
    require(given, "Name at least one autoencoder.")
    makers: dict[str, Path] = {}
    for name in map(os.path.expanduser, given):
        require(
            os.path.isdir(name) or (_HUB_NAME.fullmatch(name) and not os.path.exists(name)),
            f"--autoencoder takes a folder, or a name such as {AUTOENCODER}, not {name!r}.",
        )
        last = os.path.basename(os.path.abspath(name))
        require(not last.startswith("."), f"The fakes of {name} would be hidden. Rename it.")
        for other, path in makers.items():
            require(
                path.name.casefold() != last.casefold(),
                f"{other} and {name} would both write to {path}. Rename one, or link to it.",
            )
        makers[name] = folder / FAKES / last
    return makers


def _is_stored(path: Path) -> bool:
    """Whether we have written ``path``. Anyone else's file there is an error."""
    if not os.path.lexists(path):
        return False
    if not (path.is_file() and _read_stored(is_ours, path)):
        raise ImageError(f"{path} exists, and this command did not write it.")
    return True


def _read_stored(read: Callable[[Path], T], path: Path) -> T:
    try:
        return read(path)
    except ImageError as error:  # Its bare reason would seem to be about the input.
        raise ImageError(f"{path} is damaged. Delete it to make it again.") from error
