"""Give predictions the labels and subsets of the data that was scored."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from mmsid.errors import InputError, require, some
from mmsid.io.labels import REAL, SHARED, label_named
from mmsid.io.manifest import read_manifest
from mmsid.io.predictions import Prediction

Truth = dict[str, tuple[int, str]]  # A label and a subset, by the path below the data's folder.


def label_rows(rows: Sequence[Prediction], data: str | Path) -> tuple[list[Prediction], int]:
    """Return the rows with their labels, and how many files of their splits have no row.

    A row is matched by its whole path, or else by the longest ending of it, so the data may have
    moved since it was scored.

    Args:
        rows: Predictions with paths.
        data: A folder as ``SIDDataset`` reads it, a folder of videos, the face crops of video
            benchmarks, or a manifest.
    """
    data = Path(data).expanduser()
    require(data.exists(), f"{data} does not exist. Point --labels at the data that was scored.")
    base = data if data.is_dir() else data.parent
    if not data.is_dir():
        splits = _manifest_splits(data)
    elif all(row.video for row in rows):
        suffixes = {Path(row.path or row.video).suffix for row in rows}
        splits = [_video_folders(data, suffixes) or _video_benchmarks(data)]
    else:
        splits = _image_splits(data)
    truth = {name: known for split in splits for name, known in split.items()}

    start = os.path.join(os.path.abspath(base), "")
    owners: dict[str, str] = {}
    unknown: dict[str, None] = {}
    labelled = []
    for row in rows:
        endings = (ending for path in (row.path, row.video) for ending in _endings(path, start))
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


def _image_splits(root: Path) -> list[Truth]:
    from mmsid.datasets.file_list import FileList  # This package imports torch.
    from mmsid.datasets.listing import list_images

    splits, failures = [], []
    for split in ("train", "val", "test"):
        try:
            files = FileList(list_images(str(root), "", split, None).groups)
        except InputError as error:
            failures.append(error)
            continue
        splits.append(
            {os.path.relpath(f["img_path"], root): (f["gt_label"], f["subset"]) for f in files}
        )
    if not splits:
        raise failures[-1]
    return splits


def _video_folders(root: Path, suffixes: set[str]) -> Truth:
    """Label files by a folder named real or fake. The folder below fake names the method."""
    truth = {}
    for path in (path for path in root.rglob("*") if path.suffix in suffixes):
        parts = path.relative_to(root).parts
        for depth, folder in enumerate(parts[:-1]):
            if (label := label_named(folder)) is not None and path.is_file():
                method = "".join(parts[depth + 1 : -1][:1])
                truth["/".join(parts)] = label, SHARED if label == REAL else method
                break
    return truth


def _video_benchmarks(root: Path) -> Truth:
    """The test videos among face crops. Their folders are named as the video files were."""
    from mmsid.datasets.videos.layouts import Request  # This package imports torch.
    from mmsid.datasets.videos.listing import list_videos

    entries, _ = list_videos(str(root), Request("test"), None)
    return {os.path.relpath(entry.folder, root): (entry.label, entry.subset) for entry in entries}
