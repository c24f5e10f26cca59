"""List labelled data for scoring outside a runner: an image, or the crops of a video, a case."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmsid.datasets.file_list import FileList, spread
from mmsid.datasets.listing import is_manifest, list_images
from mmsid.datasets.videos.folders import read_videos
from mmsid.datasets.videos.layouts import LAYOUTS, Request, layout_named
from mmsid.datasets.videos.listing import list_videos
from mmsid.datasets.videos.video import read_video
from mmsid.datasets.walk import read_folder, walk
from mmsid.io.face_crops import Settings
from mmsid.io.labels import FAKE, REAL
from mmsid.io.predictions import Prediction

#: Rows with no logit yet, and one label. A video without crops is one row with an error.
Case = list[Prediction]


class Cases(NamedTuple):
    """The cases, what the user should hear of them, and each way in which crops were made."""

    cases: list[Case]
    notes: list[str]
    made: frozenset[Settings | None] = frozenset()


def image_cases(data: str, split: str) -> Cases:
    """What ``SIDDataset`` lists. A manifest without a ``split`` column serves any split."""
    sources = ("", data) if is_manifest(os.path.expanduser(data)) else (data, "")
    listing = list_images(*sources, split, None)
    return Cases([[_row(item)] for item in FileList(listing.groups)], listing.warnings)


def video_cases(data: str, request: Request, frames: int, all_faces: bool = False) -> Cases:
    """What ``FaceVideoDataset`` lists for a test, or with ``all_faces`` every face of any video."""
    entries, listing = list_videos(data, request, None)
    cases, made = [], set()
    for entry in entries:
        video = read_video(entry, frames, all_faces or entry.bystanders, with_points=False)
        rows = [_row(video.item(number)) for number in range(len(video.names))]
        cases.append(rows or [_row(video.about())._replace(error=video.error)])
        if not video.error:
            made.add(video.settings)
    return Cases(cases, listing.warnings, frozenset(made))


def validation_split(data: str, videos: bool) -> str:
    """``'val'`` wherever there are splits. A tree with none is listed whole, as ``'test'``."""
    root = Path(data).expanduser()
    if not data or not root.is_dir():
        return "val"
    if videos and (
        any(layout.fits(root) for layout in LAYOUTS)
        or any(map(layout_named, read_folder(root).children))
    ):
        return "val"  # A video benchmark has its splits in lists, not in folders.
    read = read_videos if videos else read_folder
    folders = (folder for split in ("val", "test", "train") for folder in walk(root, split, read))
    return "val" if any(folder.in_split for folder in folders) else "test"


def class_counts(cases: Sequence[Case]) -> tuple[int, int]:
    """The numbers of real and of fake cases that are not already known to be broken."""
    labels = [case[0].label for case in cases if not case[0].error]
    return labels.count(REAL), labels.count(FAKE)


def distinct(cases: Sequence[Case]) -> list[Case]:
    """Keep one of the cases that are links to the same file."""
    return list({(os.path.realpath(case[0].path), case[0].label): case for case in cases}.values())


def at_most(cases: Sequence[Case], limit: int) -> list[Case]:
    """Half from each class where it has so many, spread evenly over its subsets and files."""
    labels = np.array([case[0].label for case in cases])
    fewer, more = sorted((np.flatnonzero(labels == label) for label in (REAL, FAKE)), key=len)
    fewer = fewer[spread(len(fewer), limit // 2)]
    more = more[spread(len(more), limit - len(fewer))]
    return [cases[index] for index in np.union1d(fewer, more)]


def _row(item: dict[str, Any]) -> Prediction:
    place = {key: item[key] for key in ("video", "face") if key in item}
    return Prediction(item["img_path"], item["gt_label"], item["subset"], **place)
