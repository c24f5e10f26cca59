"""Take an even sample of each class of a data set, whether of images or of face crops."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmsid.datasets.file_list import FileList, Files, Group, pack, spread
from mmsid.datasets.listing import each_split, is_manifest
from mmsid.datasets.names import SPLITS
from mmsid.datasets.videos.folders import EXTRACT_FIRST
from mmsid.datasets.videos.layouts import Request
from mmsid.datasets.videos.listing import find_video_benchmarks, list_videos
from mmsid.datasets.videos.video import losses, read_video
from mmsid.errors import InputError, require
from mmsid.evaluation.audit.splits import list_splits
from mmsid.io.face_crops import Settings
from mmsid.io.figures import SUFFIX, is_output
from mmsid.io.inputs import Inputs, is_video
from mmsid.io.labels import CLASSES

_KINDS = (*CLASSES, "unlabelled")
Say = Callable[[str], None]


class Sample(NamedTuple):
    """The chosen files of one class, how many it has, and whether they are a benchmark's crops."""

    paths: list[str]
    listed: int
    aligned: bool


def is_data_set(path: str) -> bool:
    """Whether a path is a folder or a manifest."""
    return os.path.isdir(path) or is_manifest(path)


def sample_classes(data: str, split: str | None, limit: int, say: Say) -> dict[str, Sample]:
    """Up to ``limit`` files of each class that is there, from one split or from all of them."""
    aligned = os.path.isdir(data) and bool(find_video_benchmarks(Path(data)))
    groups = (_benchmark_crops if aligned else _images)(data, split, say)
    samples = {}
    for label, kind in enumerate(_KINDS):
        if files := FileList(group for group in groups if group.label == label):
            chosen = [files[int(place)]["img_path"] for place in spread(len(files), limit)]
            samples[kind] = Sample(chosen, len(files), aligned)
    require(samples, f"{data} holds no images. Does it hold videos? {EXTRACT_FIRST}")
    return samples


def _benchmark_crops(data: str, split: str | None, say: Say) -> list[Files]:
    """The main face of each video of a published benchmark."""
    splits = [split] if split else SPLITS
    listed = each_split(lambda name: list_videos(data, Request(name), None)[0], splits)
    entries = {entry.folder: entry for own in listed for entry in own}
    videos = [read_video(entry, Settings().frames, False, False) for entry in entries.values()]
    if loss := losses(videos):
        say(loss)
    return list(videos)


def _images(data: str, split: str | None, say: Say) -> list[Files]:
    try:
        listings = list_splits(data)
    except InputError as error:
        if split or not os.path.isdir(data):
            raise
        paths = (path for path in Inputs([data]) if not (is_video(path) or is_output(path)))
        names = pack(map(os.fsencode, paths))
        if len(names):
            say(f"{error} For now, all of {data} is one unlabelled class.")
        return [Group("", names, len(CLASSES), "")]
    if split:
        require(split in listings, f"{data} has no {split} split, only {', '.join(listings)}.")
        listings = {split: listings[split]}
    for warning in dict.fromkeys(line for each in listings.values() for line in each.warnings):
        say(warning)
    return [
        group._replace(names=group.names[~np.strings.endswith(group.names, SUFFIX.encode())])
        for listing in listings.values()
        for group in listing.groups
    ]
