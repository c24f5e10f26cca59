"""Give predictions the labels and subsets of the data that was scored."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from mmsid.datasets.file_list import FileList
from mmsid.datasets.folders import list_tree
from mmsid.datasets.listing import each_split, list_images
from mmsid.datasets.videos.layouts import Request
from mmsid.datasets.videos.listing import find_video_benchmarks, list_videos
from mmsid.datasets.walk import read_folder
from mmsid.errors import require, some
from mmsid.io.images import EXTENSIONS
from mmsid.io.inputs import VIDEO_EXTENSIONS
from mmsid.io.manifest import read_manifest
from mmsid.io.predictions import Prediction

Truth = dict[str, tuple[int, str]]  # A label and a subset, by the path below the data's folder.


def label_rows(rows: Sequence[Prediction], data: str | Path) -> tuple[list[Prediction], int]:
    """Return the rows with their labels, and how many files of their splits have no row.

    A row is matched by its whole path, or else by the longest ending of it, so the data may have
    moved since it was scored.

    Args:
        rows: Predictions with paths.
        data: A folder as ``SIDDataset`` reads it, the same with videos, face crops as
            ``FaceVideoDataset`` reads them, or a manifest.
    """
    data = Path(data).expanduser()
    require(data.exists(), f"{data} does not exist. Point --labels at the data that was scored.")
    base = data if data.is_dir() else data.parent
    if not data.is_dir():
        splits = _manifest_splits(data)
    else:
        is_video = {bool(row.video) or row.path.lower().endswith(VIDEO_EXTENSIONS) for row in rows}
        splits = _folder_splits(data, images=False in is_video, videos=True in is_video)
    truth = {name: known for split in splits for name, known in split.items()}

    start = os.path.join(os.path.abspath(base), "")
    owners: dict[str, str] = {}
    unknown: dict[str, None] = {}
    labelled = []
    for row in rows:
        crops = os.path.dirname(row.path) if row.video not in ("", row.path) else ""
        endings = (end for path in (row.path, crops, row.video) for end in _endings(path, start))
        name = next((ending for ending in endings if ending in truth), None)
        if name is None:
            unknown[row.video or row.path] = None
            continue
        owner = os.path.normpath(row.video or row.path)
        require(
            owners.setdefault(name, owner) == owner,
            f"{owners[name]} and {owner} both match {name} in {data}. Give fuller paths there.",
        )
        labelled.append(row._replace(label=truth[name][0], subset=truth[name][1] or row.subset))
    require(not unknown, f"{data} gives no label to {some(list(unknown), 3)}.")
    used = {name for split in splits if not owners.keys().isdisjoint(split) for name in split}
    return labelled, len(used) - len(owners)


def _endings(path: str, start: str) -> Iterator[str]:
    if path:
        path = path.replace("\\", "/")
        yield os.path.abspath(path).removeprefix(start)
        parts = os.path.normpath(path).split("/")
        yield from ("/".join(parts[first:]) for first in range(len(parts)))


def _manifest_splits(manifest: Path) -> list[Truth]:
    """The files need not exist, and their subsets are taken as given."""
    start = os.path.join(os.path.abspath(manifest.parent), "")
    splits: dict[str | None, Truth] = {}
    labels: dict[str, int] = {}
    for row in read_manifest(manifest):
        name = os.path.normpath(row.path).removeprefix(start)
        require(
            labels.setdefault(name, row.label) == row.label,
            f"{manifest}, line {row.line}: {row.path} has two labels. Keep the right one.",
        )
        splits.setdefault(row.split, {})[name] = row.label, row.subset
    return list(splits.values())


def _folder_splits(root: Path, images: bool, videos: bool) -> list[Truth]:
    """By the datasets' own rules. A folder of face crops is named as its video file was."""

    def listed(split: str) -> Iterable[tuple[str, int, str]]:
        if not videos:
            groups = list_images(str(root), "", split, None).groups
        elif find_video_benchmarks(root):
            groups = []
        else:
            read = partial(read_folder, extensions=VIDEO_EXTENSIONS + EXTENSIONS * images)
            groups = list_tree(root, split, (), read, "file").groups
        if not groups:
            entries, _ = list_videos(str(root), Request(split), None)
            return [(entry.folder, entry.label, entry.subset) for entry in entries]
        return [(file["img_path"], file["gt_label"], file["subset"]) for file in FileList(groups)]

    return each_split(
        lambda split: {os.path.relpath(path, root): (y, s) for path, y, s in listed(split)}
    )
