"""List one tree of folders, whose names give the labels and the subsets."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from mmsid.datasets.file_list import Group, Listing
from mmsid.datasets.names import source_label, split_named
from mmsid.datasets.subsets import Place, name_subsets
from mmsid.datasets.walk import Folder, Reader, read_folder, walk
from mmsid.errors import InputError, require, some
from mmsid.io.labels import CLASSES, LABEL_NAMES, label_named


def list_tree(
    root: Path,
    split: str,
    wanted: Collection[str] = (),
    read: Reader = read_folder,
    noun: str = "image",
) -> Listing:
    """List the images of ``split`` under ``root``. A tree without splits is a test set.

    Args:
        root: The top of the tree.
        split: ``'train'``, ``'val'`` or ``'test'``.
        wanted: Names that are known to be subsets. Others are listed too.
        read: Lists one folder. Another reader may give videos in place of images.
        noun: What messages call one of those.
    """
    absolute = Path(os.path.abspath(root))
    take_all = split in ("test", split_named(absolute.name))
    visited = [folder for folder in walk(root, split, read) if folder.in_split or take_all]
    folders = [folder for folder in visited if len(folder.contents.images)]
    # Higher up, other files are the README and the licence, and counting them would be noise.
    leaves = [f.contents for f in visited if len(f.contents.images) or not f.contents.children]
    listing = Listing(other_files=sum(contents.other_files for contents in leaves))
    if not folders:
        return listing

    places, strays = _label(folders, absolute, noun)
    subsets = name_subsets(list(places.values()), wanted)
    for (number, place), subset in zip(places.items(), subsets, strict=True):
        folder = folders[number]
        listing.groups.append(Group(str(folder.path), folder.contents.images, place.label, subset))
    if strays:
        listing.warnings.append(f"Passed over {_describe(strays, noun)}: no folder names a label.")
    if split == "val" and any(folder.also_test for folder in folders):
        listing.warnings.append(
            f"The val folders of {root} are its test set too, so a checkpoint "
            "that is chosen on them tests better than it is."
        )
    return listing


def title(root: Path) -> str:
    """The name of a tree: its folder's, or the nearest above that is not a split or a label."""
    names = reversed(Path(os.path.abspath(root)).parts[1:])
    return next((n for n in names if split_named(n) is None and label_named(n) is None), "images")


def _label(
    folders: Sequence[Folder], root: Path, noun: str
) -> tuple[dict[int, Place], list[Folder]]:
    """Return the places of the labelled folders, by their number, and the other folders."""
    name = title(root)
    places = _places(folders, (name,))
    if _is_label_folder(root) and len(_labels(places)) < len(CLASSES):
        places = _places(folders, (name, root.name))

    holders = {parent for number in places for parent in folders[number].path.parents}
    for number, folder in enumerate(folders):
        *above, last = name, *folder.parts
        label = source_label(last)
        if number not in places and folder.path not in holders and label is not None:
            places[number] = Place(label, tuple(above or [name]), (last,))

    strays = [folder for number, folder in enumerate(folders) if number not in places]
    # Beside one class alone, an unlabelled folder is likely to be the other class.
    if len(_labels(places)) < len(CLASSES) and any(f.path not in holders for f in strays):
        table = ", or list them in a CSV file with path and label columns" * (noun == "image")
        raise InputError(
            f"Cannot tell the label of {_describe(strays, noun)}. Put them in folders named "
            f"real and fake (or 0_real and 1_fake){table}."
        )
    return places, strays


def _is_label_folder(root: Path) -> bool:
    """A root called ``ai`` may be anything, unless it lies in a split as GenImage's does."""
    if root.name.lower() in LABEL_NAMES[-1]:
        return split_named(root.parent.name) is not None
    return label_named(root.name) is not None


def _places(folders: Sequence[Folder], top: tuple[str, ...]) -> dict[int, Place]:
    places = (_place(folder.path, (*top, *folder.parts)) for folder in folders)
    return {number: place for number, place in enumerate(places) if place}


def _place(path: Path, parts: tuple[str, ...]) -> Place | None:
    """Find the surest name of a label among ``parts``."""
    for names in LABEL_NAMES:
        depths = [depth for depth, part in enumerate(parts) if part.lower() in names]
        if not depths:
            continue
        label = names[parts[depths[0]].lower()]
        require(
            all(names[parts[depth].lower()] == label for depth in depths),
            f"{path} is named both real and fake. Rename the folder that is not the label.",
        )
        # An archive often unpacks to real/real, and neither is a subset.
        echoes = {parts[depths[0]].lower(), CLASSES[label]}
        above, below = (
            tuple(part for part in side if part.lower() not in echoes)
            for side in (parts[: depths[0]], parts[depths[0] :])
        )
        return Place(label, above, below)
    return None


def _labels(places: dict[int, Place]) -> set[int]:
    return {place.label for place in places.values()}


def _describe(folders: Sequence[Folder], noun: str) -> str:
    count = sum(len(folder.contents.images) for folder in folders)
    paths = some([str(folder.path) for folder in folders], most=3)
    return f"{count:,} {noun}{'' if count == 1 else 's'} in {paths}"
