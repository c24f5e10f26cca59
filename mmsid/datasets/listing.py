"""Turn a dataset's settings into its list of files, or say why there is none."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from mmsid.datasets.benchmarks import Benchmarks, find_benchmarks, list_benchmarks
from mmsid.datasets.file_list import Listing, NoSplitError
from mmsid.datasets.folders import list_tree
from mmsid.datasets.manifests import list_manifest
from mmsid.datasets.names import SPLITS
from mmsid.datasets.walk import read_folder
from mmsid.errors import InputError, require, some
from mmsid.io.images import EXTENSIONS

T = TypeVar("T")
_MANIFESTS = (".csv", ".tsv")


def is_manifest(path: str | Path) -> bool:
    return os.path.isfile(path) and Path(path).suffix.lower() in _MANIFESTS


def each_split(list_one: Callable[[str], T], splits: Sequence[str] = SPLITS) -> list[T]:
    """List the splits that can be listed, as most benchmarks lack some. With none, say why."""
    found, failures = [], []
    for split in splits:
        try:
            found.append(list_one(split))
        except InputError as error:
            failures.append(error)
    if not found:
        raise failures[-1]
    return found


def list_images(
    data_root: str, ann_file: str, split: str, benchmarks: Benchmarks | None
) -> Listing:
    """List at least one image. The arguments are those of ``SIDDataset``."""
    require(data_root or ann_file, "Say where the images are, with --data-root or data_root.")
    root = Path(data_root).expanduser()
    require(os.path.exists(root), f"{root} does not exist. Name the folder of your images.")
    if root.is_dir() and not ann_file:
        if benchmarks:
            return _list_wanted(root, split, benchmarks)
        return _list_everything(root, split)

    require(not benchmarks, "This config selects benchmarks, so it needs a folder, not a manifest.")
    if ann_file:
        require(root.is_dir(), f"With ann_file, data_root must be a folder, and {root} is not.")
        manifest = root / Path(ann_file).expanduser()
        base = root if data_root else manifest.parent
        return list_manifest(manifest, base, split, needs_splits=False)
    require(root.suffix.lower() in _MANIFESTS, f"{root} is not a folder or a .csv file.")
    return list_manifest(root, root.parent, split, needs_splits=split != "test")


def _list_wanted(root: Path, split: str, benchmarks: Benchmarks) -> Listing:
    listing = list_benchmarks(root, split, benchmarks)
    first, subsets = next(iter(benchmarks.items()))
    example = Path(first, split, subsets[0] if subsets else "", "1_fake")
    require(
        listing.groups,
        f"{root} has no {split} images of {some(listing.absent)}. It needs a folder or link "
        f"for each benchmark, as in {example}. {holdings(root)}",
    )
    require(
        split == "test" or not listing.absent,
        f"{root} lacks the {split} images of {some(listing.absent)}.",
    )
    return listing


def _list_everything(root: Path, split: str) -> Listing:
    found = find_benchmarks(root)
    listing = list_benchmarks(root, split, found) if found else list_tree(root, split)
    listing.absent.clear()  # Nothing was asked for.
    if listing.groups:
        return listing
    if listing.other_files:
        raise NoSplitError(
            f"{root} has no {split} images, only files of other kinds. Unpack any archives first; "
            f"an image's name ends in one of {' '.join(EXTENSIONS)}."
        )
    raise NoSplitError(
        f"{root} has no {split} images. They belong in {Path(split, 'real')} and "
        f"{Path(split, 'fake')}. {holdings(root)}"
    )


def holdings(root: Path) -> str:
    """A sentence that shows what a folder holds instead."""
    children = read_folder(root).children
    return f"Its folders are: {some(children, most=8)}." if children else "It has no folders."
