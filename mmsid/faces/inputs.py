"""List the videos, photographs and label files to mirror, and keep the output apart from them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mmsid.errors import InputError, require
from mmsid.io.images import EXTENSIONS
from mmsid.io.inputs import SYSTEM_FOLDERS, VIDEO_EXTENSIONS

_MEDIA = (*VIDEO_EXTENSIONS, *EXTENSIONS)
_LABEL_FILES = {
    "list_of_testing_videos.txt",  # Celeb-DF
    *("metadata.json", "labels.csv"),  # DFDC
    *("train.json", "val.json", "test.json"),  # FaceForensics++
}
_BESIDE_MASKS = {"raw", "c0", "c23", "c40", "videos", "frames"}


class Inputs(NamedTuple):
    """Files by their path below the input folder, and the number of files of other kinds."""

    videos: dict[str, Path]
    label_files: dict[str, Path]
    other_files: int


def list_inputs(source: Path, out: Path) -> Inputs:
    """List a folder, or take one file. An ``out`` that overlaps the input is refused."""
    require(source.exists(), f"There is no file or folder {source}.")
    out = _real(out)
    if source.is_dir():
        files = {path.relative_to(source).as_posix(): path for path in _walk(source, out, ())}
        videos = {name: path for name, path in files.items() if name.lower().endswith(_MEDIA)}
        labels = {name: path for name, path in files.items() if path.name.lower() in _LABEL_FILES}
        labels = {name: path for name, path in labels.items() if path.is_file()}
        require(videos, f"{source} holds no videos or photographs.")
    else:
        files = videos = {source.name.lstrip("."): source}  # A hidden folder would go unlisted.
        labels = {}
    for name, path in (videos | labels).items():
        _keep_apart(path, out)
        require(_real(out / name) == out / name, f"A link leads from {out / name} to elsewhere.")
    return Inputs(videos, labels, len(files) - len(videos) - len(labels))


def _walk(folder: Path, out: Path, trail: tuple[Path, ...]) -> Iterator[Path]:
    _keep_apart(folder, out)
    trail = (*trail, _real(folder))
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.") from error
    for name in names:
        path = folder / name
        if name.startswith(".") or name in SYSTEM_FOLDERS:
            continue
        if not os.path.isdir(path):
            yield path
        elif not _holds_masks(path, names) and not _leads_up(_real(path), trail):
            yield from _walk(path, out, trail)


def _holds_masks(folder: Path, siblings: list[str]) -> bool:
    """Tell FaceForensics++'s and DeepfakeBench's masks from a user's videos of masked people."""
    return folder.name == "masks" and (
        not _BESIDE_MASKS.isdisjoint(siblings)
        or "manipulated_sequences" in folder.absolute().parts
        or (folder / "videos").is_dir()
    )


def _leads_up(target: Path, trail: tuple[Path, ...]) -> bool:
    return any(visited.is_relative_to(target) for visited in trail)


def _keep_apart(path: Path, out: Path) -> None:
    real = _real(path)
    require(
        not (real.is_relative_to(out) or out.is_relative_to(real)),
        f"The output {out} overlaps the input {path}. Choose a folder apart from it.",
    )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.
