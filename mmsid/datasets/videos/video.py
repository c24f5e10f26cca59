"""One video's crops: which of them to use, and what a pipeline starts from for each."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmsid.datasets.file_list import spread
from mmsid.datasets.videos.listing import Entry
from mmsid.datasets.walk import read_folder
from mmsid.errors import InputError, some
from mmsid.io.face_crops import RECORD, Settings, crop_name, read_record

_OUR_CROP = re.compile(rb"face\d+_\d{6,}\.png")


class Video(NamedTuple):
    """The chosen crops of a video, face by face and in the order of time, or why it has none.

    Attributes:
        names: The crops' files in ``folder``.
        faces: The number of the person in each.
        points: The five points of each, where they are known and wanted.
        settings: How the crops were made, if ``mmsid faces`` made them.
        self_blend: Whether ``SelfBlend`` is to forge them.
    """

    id: str
    folder: str
    label: int
    subset: str
    names: np.ndarray = np.array([], np.bytes_)
    faces: np.ndarray = np.array([], int)
    points: np.ndarray | None = None
    settings: Settings | None = None
    error: str = ""
    self_blend: bool = False

    @property
    def cut(self) -> tuple[int, float] | None:
        return (self.settings.size, self.settings.margin) if self.settings else None

    def about(self) -> dict[str, Any]:
        """What a prediction row says of the video as a whole."""
        known = {"gt_label": self.label, "subset": self.subset, "video": self.id}
        return {"img_path": self.folder, **known}

    def item(self, number: int) -> dict[str, Any]:
        """What a pipeline starts from, for one crop."""
        path = os.path.join(self.folder, os.fsdecode(self.names[number]))
        info = {"img_path": path, "face": int(self.faces[number]), "self_blend": self.self_blend}
        points = {} if self.points is None else {"face_points": self.points[number]}
        return self.about() | info | points


def read_video(entry: Entry, frames: int, all_faces: bool, with_points: bool) -> Video:
    """Choose up to ``frames`` evenly spread crops of the main face, or of each face."""
    video, folder = Video(entry.id, entry.folder, entry.label, entry.subset), Path(entry.folder)
    if not folder.is_dir():
        return video._replace(error="the benchmark lists this video, but its folder is missing")
    if not (folder / RECORD).exists():
        return _read_frames(video, frames)
    try:
        record = read_record(folder)
    except InputError as error:
        return video._replace(error=str(error).rstrip("."))
    chosen = [
        (number, track[place])
        for number, track in enumerate(record.tracks[: None if all_faces else 1])
        for place in spread(len(track), frames)
    ]
    if not chosen:
        return video._replace(error=record.error or "no face was found")
    return video._replace(
        names=np.array([crop_name(number, face.frame) for number, face in chosen], np.bytes_),
        faces=np.array([number for number, _ in chosen]),
        points=np.array([face.points for _, face in chosen], np.float32) if with_points else None,
        settings=record.settings,
    )


def losses(videos: Iterable[Video]) -> str:
    """A sentence on the videos that have no crops, if there are any."""
    lost = [f"{video.id!r} ({video.error})" for video in videos if video.error]
    return f"Videos with no crops to use: {len(lost):,}: {some(lost, 3)}." if lost else ""


def _read_frames(video: Video, frames: int) -> Video:
    """A folder of crops that another program made, of one face."""
    names = sorted(read_folder(Path(video.folder)).images.tolist(), key=_by_number)
    if not names or _OUR_CROP.fullmatch(names[0]):
        return video._replace(error="the extraction is unfinished: run `mmsid faces` again")
    chosen = np.array(names, np.bytes_)[spread(len(names), frames)]
    return video._replace(names=chosen, faces=np.zeros(len(chosen), int))


def _by_number(name: bytes) -> list[bytes | int]:
    return [int(part) if part.isdigit() else part for part in re.split(rb"(\d+)", name)]
