"""Find the folders of images that belong to one split, without entering the other splits."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmsid.datasets.file_list import pack
from mmsid.datasets.names import LSUN_CLASSES, known_benchmark, split_named
from mmsid.errors import InputError
from mmsid.io.images import EXTENSIONS
from mmsid.io.inputs import SYSTEM_FOLDERS
from mmsid.io.labels import label_named

_SYSTEM_FOLDERS = {name.encode() for name in SYSTEM_FOLDERS}


class Contents(NamedTuple):
    """What one folder holds, sorted, and without hidden entries."""

    images: np.ndarray
    children: list[str]
    other_files: int


class Folder(NamedTuple):
    """A folder on the way.

    Attributes:
        path: Where it is, with links unresolved.
        parts: The names that lead to it from the root, without the split's.
        contents: What it holds.
        in_split: Whether a folder named for the split leads to it.
        also_test: Whether it is a validation folder that serves as the test set too.
    """

    path: Path
    parts: tuple[str, ...]
    contents: Contents
    in_split: bool
    also_test: bool


def read_folder(path: Path, extensions: Sequence[str] = EXTENSIONS) -> Contents:
    """List one folder, with no system call for each image."""
    suffixes = tuple(map(str.encode, extensions))
    images, children, other_files = [], [], 0
    try:
        with os.scandir(os.fsencode(path)) as entries:
            for entry in entries:
                name = entry.name
                if name.startswith(b".") or name in _SYSTEM_FOLDERS:
                    continue
                if name.lower().endswith(suffixes) and not entry.is_dir(follow_symlinks=False):
                    images.append(name)
                elif os.path.isdir(entry):
                    children.append(os.fsdecode(name))
                else:
                    other_files += 1
    except OSError as error:
        raise InputError(f"Cannot list {path}: {error.strerror}.") from error
    return Contents(pack(images), sorted(children), other_files)


Reader = Callable[[Path], Contents]


def walk(root: Path, split: str, read: Reader = read_folder) -> Iterator[Folder]:
    """Yield every folder of ``split``, and those outside any split. Links are followed."""
    return _walk(Folder(root, (), read(root), False, False), split, read, ())


def _walk(folder: Folder, split: str, read: Reader, trail: tuple[Path, ...]) -> Iterator[Folder]:
    yield folder
    trail = (*trail, folder.path.resolve())
    for child in _children(folder, split):
        target = child.path.resolve()
        if not any(visited.is_relative_to(target) for visited in trail):  # Else a link leads up.
            yield from _walk(child._replace(contents=read(child.path)), split, read, trail)


def _children(folder: Folder, split: str) -> Iterator[Folder]:
    names = folder.contents.children
    if folder.in_split or not _holds_splits(folder):
        for name in names:
            yield folder._replace(path=folder.path / name, parts=(*folder.parts, name))
        return
    has_test = "test" in map(split_named, names)
    for name in names:
        path, named = folder.path / name, split_named(name)
        also_test = named == "val" and not has_test and _is_genimage(path)
        if named == split or (also_test and split == "test"):
            yield folder._replace(path=path, in_split=True, also_test=also_test)


def _holds_splits(folder: Folder) -> bool:
    """Tell a level of splits from a level of classes, one of which may be trains."""
    names = {name.lower() for name in folder.contents.children}
    splits = set(map(split_named, names))
    if any(label_named(part) is not None for part in folder.parts):
        return None not in splits
    return bool(splits & {"val", "test"}) or ("train" in splits and not names & LSUN_CLASSES)


def _is_genimage(val: Path) -> bool:
    """GenImage has no test folder: everyone tests on its ``val``."""
    if "GenImage" in map(known_benchmark, val.absolute().parts[-4:]):
        return True
    return {"ai", "nature"} <= {name.lower() for name in read_folder(val).children}
