"""Tell the folders that are videos from the folders that hold them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from mmsid.datasets.file_list import Group, pack
from mmsid.datasets.names import split_named
from mmsid.datasets.walk import Contents, read_folder
from mmsid.errors import require
from mmsid.io.face_crops import RECORD
from mmsid.io.inputs import VIDEO_EXTENSIONS
from mmsid.io.labels import label_named

_VIDEO_SUFFIX = re.compile(f"({'|'.join(map(re.escape, VIDEO_EXTENSIONS))})$", re.IGNORECASE)
EXTRACT_FIRST = "Run `mmsid faces VIDEOS --out FACES` first, and give FACES as the data."


def read_videos(folder: Path) -> Contents:
    """List a folder as ``read_folder`` does, with the videos' folders in place of images."""
    contents = read_folder(folder)
    videos = {name for name in contents.children if _is_video(folder / name)}
    if contents.other_files and not contents.children:
        raw = any(map(_VIDEO_SUFFIX.search, os.listdir(folder)))
        require(not raw, f"{folder} holds video files, not face crops. {EXTRACT_FIRST}")
    return Contents(
        pack(map(os.fsencode, videos)),
        [name for name in contents.children if name not in videos],
        contents.other_files + len(contents.images),
    )


def _is_video(folder: Path) -> bool:
    if _VIDEO_SUFFIX.search(folder.name) or os.path.exists(folder / RECORD):
        return True
    if label_named(folder.name) is not None or split_named(folder.name):
        return False
    contents = read_folder(folder)
    return len(contents.images) > 0 and not contents.children


def stem(name: str) -> str:
    """What a video's file, its folder of crops and its line in a list have in common."""
    return _VIDEO_SUFFIX.sub("", name.rpartition("/")[2])


class Shelf:
    """The videos of one folder of a benchmark: in ``videos``, in ``frames``, or in itself.

    Attributes:
        folder: The one of these three that holds them.
        names: The name of each video's folder, by its stem.
    """

    def __init__(self, top: Path) -> None:
        places = [place for place in (top / "videos", top / "frames", top) if place.is_dir()]
        self.folder = top
        self.names: dict[str, str] = {}
        # Video files may lie beside their frames, and are a mistake only where they are alone.
        for place in sorted(places, key=lambda place: not read_folder(place).children):
            if len(found := read_videos(place).images):
                self.folder = place
                self.names = {stem(name): name for name in map(os.fsdecode, found)}
                break

    def group(self, stems: Iterable[str], label: int, subset: str) -> Group:
        """The videos that a list names. One that is not here stays in, to be reported."""
        names = {os.fsencode(self.names.get(name, name)) for name in stems}
        return Group(str(self.folder), pack(names), label, subset)
