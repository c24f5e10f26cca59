"""Turn the paths that a user names into the files to score, as a stream."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from mmsid.io.images import EXTENSIONS, looks_like_image

VIDEO_EXTENSIONS = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mxf"),
)
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "lost+found"})


def is_video(path: str | os.PathLike[str]) -> bool:
    """Whether a file has a video's extension, and is not an image under a wrong one."""
    path = os.fspath(path)
    return path.lower().endswith(VIDEO_EXTENSIONS) and not looks_like_image(path)


class Inputs:
    """Yields each named file as it is, and each folder's images and videos by name.

    Links are followed, and a folder is entered once. Hidden files are passed over. A folder
    that cannot be listed is yielded itself, so that it gets an error row.

    Args:
        skip: Files and folders to leave out of folders, such as the run's own output.

    Attributes:
        other_files: How many files of other kinds the folders have held so far.
    """

    def __init__(self, paths: Iterable[str], skip: Iterable[str | Path] = ()) -> None:
        self.paths, self.other_files = paths, 0
        self._skip = {os.path.realpath(path) for path in skip}

    def __iter__(self) -> Iterator[str]:
        self.other_files, entered = 0, set(self._skip)
        for path in self.paths:
            yield from self._walk(path, entered) if os.path.isdir(path) else (path,)

    def _walk(self, top: str, entered: set[str]) -> Iterator[str]:
        root, folders = Path(os.path.realpath(top)), [top]
        while folders:
            folder = folders.pop()
            real = os.path.realpath(folder)
            if real in entered or Path(real) in root.parents:  # A link may lead up and out.
                continue
            entered.add(real)
            try:
                names = sorted(os.listdir(folder))
            except OSError:
                yield folder
                continue
            children = []
            for name in names:
                path = os.path.join(folder, name)
                if (
                    name.startswith(".")
                    or name in SYSTEM_FOLDERS
                    or os.path.join(real, name) in self._skip
                ):
                    continue
                if os.path.isdir(path):
                    children.append(path)
                elif name.lower().endswith(EXTENSIONS + VIDEO_EXTENSIONS) or looks_like_image(path):
                    yield path
                else:
                    self.other_files += 1
            folders += reversed(children)
