"""The layouts of the published video benchmarks. Each lists the videos' folders of one split."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mmsid.datasets.file_list import Group, Listing
from mmsid.datasets.names import split_named, squash
from mmsid.datasets.videos.folders import Shelf, read_videos
from mmsid.datasets.videos.label_files import read_celeb_list, read_dfdc_labels, read_pairs
from mmsid.datasets.walk import read_folder, walk
from mmsid.errors import InputError, require, some
from mmsid.io.labels import CLASSES, FAKE, REAL, SHARED, label_named

_FFPP_METHODS = ("Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures")
_CELEB_FOLDERS = {"Celeb-real": REAL, "YouTube-real": REAL, "Celeb-synthesis": FAKE}
_CELEB_LIST = "List_of_testing_videos.txt"
_DFDC_TABLES = ("labels.csv", "metadata.json")
_WHOLE = "all"  # The subset of a benchmark that does not say how its fakes were made.


class Request(NamedTuple):
    """Which of a benchmark's videos to list. The fields are ``FaceVideoDataset``'s arguments."""

    split: str
    compression: str = "c23"
    splits: str = ""
    wanted: Sequence[str] = ()


def _ffpp(root: Path, request: Request) -> Listing:
    asked = set(map(squash, request.wanted or _FFPP_METHODS))
    fakes = {
        method: shelf
        for method in (*_FFPP_METHODS, "FaceShifter")
        if squash(method) in asked
        and (shelf := Shelf(root / "manipulated_sequences" / method / request.compression)).names
    }
    reals = Shelf(root / "original_sequences/youtube" / request.compression)
    if not (reals.names or fakes):
        return Listing()
    pairs = read_pairs(_split_file(root, request))
    swaps = [f"{a}_{b}" for pair in pairs for a, b in (pair, pair[::-1])]
    groups = [shelf.group(swaps, FAKE, method) for method, shelf in fakes.items()]
    return Listing([*groups, reals.group((name for p in pairs for name in p), REAL, SHARED)])


def _split_file(root: Path, request: Request) -> Path:
    name = f"{request.split}.json"
    if request.splits:
        return Path(request.splits).expanduser() / name
    for folder in ("splits", "", "dataset/splits", *read_folder(root).children):
        if (root / folder / name).is_file():
            return root / folder / name
    raise InputError(
        f"{root} lacks the official {name}. Copy the folder dataset/splits of the FaceForensics "
        f"repository to {root / 'splits'}, or give the dataset splits=FOLDER."
    )


def _dfd(root: Path, request: Request) -> Listing:
    if request.split != "test":
        return Listing()
    reals = Shelf(root / "original_sequences/actors" / request.compression)
    fakes = Shelf(root / "manipulated_sequences/DeepFakeDetection" / request.compression)
    return Listing([fakes.group(fakes.names, FAKE, _WHOLE), reals.group(reals.names, REAL, SHARED)])


def _celeb_df(root: Path, request: Request) -> Listing:
    if request.split == "val":
        return Listing()
    shelves = {name: Shelf(_entry(root, name) or root / name) for name in _CELEB_FOLDERS}
    path = _entry(root, _CELEB_LIST)
    if path is None:
        raise InputError(f"{root} lacks {_CELEB_LIST}. Copy it there from the download.")
    tested: dict[str, set[str]] = {name.lower(): set() for name in shelves}
    for line, folder, name in read_celeb_list(path):
        require(folder.lower() in tested, f"{path}, line {line}: Celeb-DF has no folder {folder}.")
        tested[folder.lower()].add(name)
    listing = Listing()
    for folder, shelf in shelves.items():
        label, stems = _CELEB_FOLDERS[folder], tested[folder.lower()]
        stems = stems if request.split == "test" else shelf.names.keys() - stems
        listing.groups.append(shelf.group(stems, label, _subset(label)))
    return listing


def _wild_deepfake(root: Path, request: Request) -> Listing:
    listing = Listing()
    for name in read_folder(root).children:
        for label, kind in enumerate(CLASSES):
            if squash(name) != kind + request.split:
                continue
            packed = [
                archive.name
                for archive in sorted((root / name).glob("[!.]*.tar*"))
                if not archive.with_name(archive.name.partition(".")[0]).is_dir()
            ]
            require(not packed, f"Unpack {some(packed)} in {root / name}, each where it lies.")
            listing.groups += [
                Group(str(folder.path), folder.contents.images, label, _subset(label))
                for folder in walk(root / name, request.split, read_videos)
            ]
    # `mmsid faces` takes each frame for a photograph, and each would count as a video.
    require(
        not any(name.endswith(b".png") for group in listing.groups for name in group.names),
        f"{root} went through `mmsid faces`, but WildDeepfake holds crops already. "
        "Link the unpacked download in its place.",
    )
    return listing


def _dfdc(root: Path, request: Request) -> Listing:
    listing = Listing()
    for table in _dfdc_tables(root):
        names = table.parent.relative_to(root).parts
        named = (split_named(word) for name in names[::-1] for word in name.split("_"))
        # A single part that is given alone serves whichever split asks for it, but validation.
        alone = "test" if request.split == "val" else request.split
        if next(filter(None, named), "test" if names else alone) != request.split:
            continue
        if not names and request.split == "test" and "train" in root.absolute().name.lower():
            listing.warnings.append(f"Testing on {root}, which is one of DFDC's training parts.")
        shelf, labels = Shelf(table.parent), read_dfdc_labels(table)
        for label in (REAL, FAKE):
            stems = (name for name in labels if labels[name] == label)
            listing.groups.append(shelf.group(stems, label, _subset(label)))
        if strays := sorted(shelf.names.keys() - labels.keys()):
            listing.warnings.append(f"Passed over {some(strays)}: {table} gives no label.")
    return listing


def _dfdc_tables(folder: Path, depth: int = 2) -> Iterator[Path]:
    """Only a split or one of DFDC's parts can hold a table: a user's folders may be so named."""
    children = read_folder(folder).children
    parts = [name for name in children if split_named(name) or re.match("dfdc|train_", name, re.I)]
    labelled = any(label_named(name) is not None for name in children)
    tables = [path for name in _DFDC_TABLES if (path := _entry(folder, name))]
    if tables and not (parts or labelled):
        yield tables[0]
    for name in parts if depth else ():
        yield from _dfdc_tables(folder / name, depth - 1)


def _subset(label: int) -> str:
    return SHARED if label == REAL else _WHOLE


def _entry(folder: Path, name: str) -> Path | None:
    """The file or folder of this name, in any letter case."""
    return next((folder / n for n in sorted(os.listdir(folder)) if n.lower() == name.lower()), None)


def _holds(*names: str) -> Callable[[Path], bool]:
    keys = set(map(squash, names))
    return lambda folder: not keys.isdisjoint(map(squash, read_folder(folder).children))


class Layout(NamedTuple):
    """A published benchmark.

    Attributes:
        names: Its usual name, then the others that its folder may have.
        fits: Whether a folder is the top of such a tree.
        read: Lists the tree.
        compressed: Whether it comes in several compressions, so that results must name theirs.
        bystanders: Whether its fake videos also show people who are not forged.
    """

    names: tuple[str, ...]
    fits: Callable[[Path], bool]
    read: Callable[[Path, Request], Listing]
    compressed: bool = False
    bystanders: bool = False


_SEQUENCES = _holds("original_sequences", "manipulated_sequences")
LAYOUTS = (
    Layout(
        ("FF++", "FaceForensics++", "FaceForensics", "FFpp"), _SEQUENCES, _ffpp, compressed=True
    ),
    Layout(("Celeb-DF", "Celeb-DF-v2"), _holds(*_CELEB_FOLDERS), _celeb_df),
    Layout(
        ("WildDeepfake", "WDF", "deepfake_in_the_wild"),
        _holds("real_train", "fake_train", "real_test", "fake_test"),
        _wild_deepfake,
    ),
    Layout(("DFD", "DeepFakeDetection"), _SEQUENCES, _dfd, compressed=True, bystanders=True),
    Layout(
        ("DFDC", "deepfake-detection-challenge"), lambda folder: any(_dfdc_tables(folder)), _dfdc
    ),
)


def layout_named(name: str) -> Layout | None:
    """The published benchmark that a folder's name, or a config's, stands for."""
    return next((each for each in LAYOUTS if squash(name) in map(squash, each.names)), None)
