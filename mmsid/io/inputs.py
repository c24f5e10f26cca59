"""Turn the paths that a user names into the files to score, as a stream."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from mmsid.io.figures import HEATMAP_SUFFIX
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


def true_name(path: str, resolve: Callable[[str], str] = os.path.realpath) -> str:
    """The same by any way to a file's folder. A link to a file stays a name of its own."""
    folder, name = os.path.split(path)
    return os.path.join(resolve(folder), name)


class Inputs:
    """Yields each named file as it is, and each folder's images and videos by name.

    Links are followed, and a folder is entered once. Hidden files are passed over, and so is a
    folder's file that is named too. A folder that cannot be listed is yielded itself, so that it
    gets an error row.

    Args:
        heatmaps: The folder whose heat maps are the run's own output, and no input.
        listed: The paths that ``-`` stands for. Folders among them are passed over, since a
            program such as ``find`` lists their files too.

    Attributes:
        other_files: How many files of other kinds the folders have held so far.
    """

    def __init__(
        self,
        paths: Sequence[str],
        heatmaps: str | Path | None = None,
        listed: Iterable[str] | None = None,
    ) -> None:
        self.paths, self.listed, self.other_files = paths, listed, 0
        self._heatmaps = heatmaps and os.path.realpath(heatmaps)

    def __iter__(self) -> Iterator[str]:
        self.other_files = 0
        taken = {true_name(path) for path in self.paths if not os.path.isdir(path)}
        for path in self.paths:
            if path == "-" and self.listed is not None:
                yield from (path for path in self.listed if not os.path.isdir(path))
            else:
                yield from self._walk(path, taken) if os.path.isdir(path) else (path,)

    def _walk(self, top: str, taken: set[str]) -> Iterator[str]:
        root, folders = Path(os.path.realpath(top)), [top]
        while folders:
            folder = folders.pop()
            real = os.path.realpath(folder)
            if real in taken or Path(real) in root.parents:  # A link may lead up and out.
                continue
            taken.add(real)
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
                    or os.path.join(real, name) in taken
                    or (real == self._heatmaps and name.endswith(HEATMAP_SUFFIX))
                ):
                    continue
                if os.path.isdir(path):
                    children.append(path)
                elif name.lower().endswith(EXTENSIONS + VIDEO_EXTENSIONS) or looks_like_image(path):
                    yield path
                else:
                    self.other_files += 1
            folders += reversed(children)
