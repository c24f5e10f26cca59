"""Turn a video dataset's settings into its list of videos, or say why there is none."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mmsid.datasets.benchmarks import Benchmarks, join_benchmarks, select
from mmsid.datasets.file_list import Group, Listing
from mmsid.datasets.folders import list_tree
from mmsid.datasets.listing import holdings
from mmsid.datasets.names import split_named, squash
from mmsid.datasets.videos.folders import EXTRACT_FIRST, read_videos
from mmsid.datasets.videos.layouts import LAYOUTS, Layout, Request, layout_named
from mmsid.datasets.walk import read_folder
from mmsid.errors import require, some
from mmsid.io.labels import label_named


class Entry(NamedTuple):
    """A video that belongs to the split. Its folder may be missing.

    Attributes:
        id: Its folder's path below the top of its tree, after the benchmark's name if it has one.
        bystanders: Whether a fake from this source may also show people who are not forged.
    """

    id: str
    folder: str
    label: int
    subset: str
    bystanders: bool


def list_videos(
    data_root: str, request: Request, benchmarks: Benchmarks | None
) -> tuple[list[Entry], Listing]:
    """List at least one video."""
    require(data_root, "Say where the face crops are, with --data-root or data_root.")
    root, split = Path(data_root).expanduser(), request.split
    require(os.path.exists(root), f"{root} does not exist. Name the folder of your face crops.")
    require(root.is_dir(), f"{root} is not a folder of face crops. {EXTRACT_FIRST}")
    entries: list[Entry] = []

    def list_one(key: str, wanted: Sequence[str]) -> tuple[str, Listing]:
        layout = layout_named(key)
        name = f"{key} {request.compression}" if layout and layout.compressed else key
        top, listing = _list_benchmark(root, key, request._replace(wanted=wanted))
        bystanders = layout is None or layout.bystanders
        entries.extend(_entries(listing.groups, top, f"{name}/", bystanders))
        return name, listing

    if found := benchmarks or find_video_benchmarks(root):
        listing = join_benchmarks(found, list_one)
        require(
            entries,
            f"{root} has no {split} videos of {some(listing.absent)}. It needs a folder or link "
            f"for each benchmark, and only FF++ and DFDC have a val split. {holdings(root)}",
        )
    else:
        listing = list_tree(root, split, (), read_videos, "video")
        entries.extend(_entries(listing.groups, root, "", bystanders=True))
        require(
            entries,
            f"{root} has no {split} videos: these are folders of face crops in "
            f"{Path(split, 'real')} and {Path(split, 'fake')}. {EXTRACT_FIRST} {holdings(root)}",
        )
    if not benchmarks:
        listing.absent.clear()  # Nothing was asked for.
        children = read_folder(root).children
        strays = [name for name in children if not layout_named(name)]
        if found and 0 < len(strays) < len(children):
            listing.warnings.append(
                f"Passed over {some(strays)} in {root}. To use a folder of your own beside "
                "published benchmarks, name them all in the dataset's benchmarks."
            )
    require(
        split == "test" or not listing.absent,
        f"{root} lacks the {split} videos of {some(listing.absent)}.",
    )
    return entries, listing


def find_video_benchmarks(root: Path) -> Benchmarks:
    """The benchmarks that ``root`` is or holds. A tree of the user's own has none."""
    # FF++ and DFD share one tree, so a folder's name says which of them is meant.
    if (named := layout_named(os.path.basename(os.path.abspath(root)))) and named.fits(root):
        return {named.names[0]: None}
    children = read_folder(root).children
    if any(split_named(name) or label_named(name) is not None for name in children):
        return {each.names[0]: None for each in LAYOUTS if each.fits(root)}
    return {each.names[0]: None for each in LAYOUTS if any(_tops(root, each))}


def _tops(root: Path, layout: Layout) -> Iterator[Path]:
    """The trees of a layout: in a folder of its name, perhaps wrapped, or ``root`` itself."""
    # DFD is downloaded into FaceForensics++'s tree, so either's folder may hold either.
    named = [(root / name, layout_named(name)) for name in read_folder(root).children]
    folders = [path for path, other in named if other and other.fits is layout.fits]
    for folder in sorted(folders, key=lambda path: layout_named(path.name) is not layout):
        inner = (folder, *(folder / name for name in read_folder(folder).children))
        if top := next(filter(layout.fits, inner), None):
            yield top
    if layout.fits(root):
        yield root


def _list_benchmark(root: Path, name: str, request: Request) -> tuple[Path, Listing]:
    """List the first tree of this name that has any of the wanted videos."""
    layout = layout_named(name)
    own = [root / child for child in read_folder(root).children if squash(child) == squash(name)]
    tops = list(_tops(root, layout)) if layout else own
    for top in tops:
        if layout:
            listing = layout.read(top, request)
        else:
            listing = list_tree(top, request.split, request.wanted, read_videos, "video")
        spelling = {squash(subset): subset for subset in request.wanted}
        groups = [
            g._replace(subset=spelling.get(squash(g.subset), g.subset)) for g in listing.groups
        ]
        listing.groups = [group for group in groups if len(group.names)]
        if request.wanted:
            listing.groups, listing.absent = select(listing.groups, request.wanted)
        if any(os.path.isdir(entry.folder) for entry in _entries(listing.groups, top, "", False)):
            return top, listing
    strange = [f"{path} is not laid out as {name} is. {holdings(path)}" for path in own]
    return root, Listing(warnings=[] if tops else strange)


def _entries(groups: list[Group], top: Path, prefix: str, bystanders: bool) -> Iterator[Entry]:
    for group in groups:
        below = Path(group.folder).relative_to(top)
        for name in map(os.fsdecode, group.names):
            folder = os.path.join(group.folder, name)
            video = prefix + (below / name).as_posix()
            yield Entry(video, folder, group.label, prefix + group.subset, bystanders)
