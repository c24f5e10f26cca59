"""The folder of aligned face crops that ``mmsid faces`` writes, in format 1.

The video ``REL/name.mp4`` becomes the folder ``REL/name.mp4/``, which holds a
``face<K>_<frame>.png`` for each crop and a ``faces.json``. That file is written last, so a folder
without it is unfinished. ``manifest.csv`` at the top lists every crop and every failed video.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmsid.errors import InputError, require
from mmsid.io.atomic import write_atomically, writing
from mmsid.io.predictions import csv_line, inert

FORMAT = 1
RECORD = "faces.json"
MANIFEST = "manifest.csv"
MANIFEST_COLUMNS = ("path", "video", "face", "frame", "error")
MARGIN = 0.15

# The eyes, the nose's tip and the mouth's corners, from the image's left, on a square of 112.
_TEMPLATE = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)
_LEFTOVER = re.compile(r"face\d+_\d{6,}\.png|\.faces\.json\.\w+\.partial")


def template(size: int, margin: float = MARGIN) -> np.ndarray:
    """Where alignment puts the five points in a crop, as (x, y) rows. It is DeepfakeBench's.

    Args:
        size: The crop's side in pixels.
        margin: The share of the tight face square that is added on each side.
    """
    return size * (np.array(_TEMPLATE) / 112 + margin) / (1 + 2 * margin)


_SIZES = range(32, 4097)


class Settings(NamedTuple):
    """What the crops depend on. All the videos of one folder share them."""

    size: int = 224
    margin: float = MARGIN
    frames: int = 50
    detector: str = "YuNet"
    min_score: float = 0.6
    weights: str = ""  # The name or hash that the detector gives its weights.

    def checked(self) -> "Settings":
        require(self.frames >= 1, "--frames must be at least 1.")
        require(self.size in _SIZES, f"--size must be from {_SIZES[0]} to {_SIZES[-1]}.")
        require(0 <= self.margin <= 1, "--margin must be from 0 to 1.")
        require(0 < self.min_score < 1, "--min-score must lie between 0 and 1.")
        return self


class Face(NamedTuple):
    """One face in one frame.

    Attributes:
        frame: The frame's index in the video, from 0.
        box: Left, top, right and bottom, in the pixels of the upright frame.
        score: The detector's confidence.
        points: The five (x, y) points in the pixels of the crop, in the template's order.
    """

    frame: int
    box: Sequence[float]
    score: float
    points: Sequence[Sequence[float]]


class Record(NamedTuple):
    """What ``faces.json`` says of one video.

    Attributes:
        settings: How the crops were made.
        frames_sampled: The indices of the frames that were searched.
        tracks: Each person's faces by rising frame. The most persistent person comes first, and
            of equally persistent ones the largest.
        error: Why there are no tracks, or nothing if there are.
        source_bytes: The video file's size, which tells it from another of the same name.
    """

    settings: Settings
    frames_sampled: Sequence[int] = ()
    tracks: Sequence[Sequence[Face]] = ()
    error: str = ""
    source_bytes: int = 0

    @property
    def frames_without_face(self) -> list[int]:
        seen = {face.frame for track in self.tracks for face in track}
        return [frame for frame in self.frames_sampled if frame not in seen]

    def crops(self) -> Iterator[tuple[int, int]]:
        """The track and the frame of every crop."""
        return ((index, face.frame) for index, track in enumerate(self.tracks) for face in track)


def crop_name(track: int, frame: int) -> str:
    return f"face{track}_{frame:06d}.png"


def write_video(folder: Path, record: Record, pngs: Iterable[bytes] = ()) -> None:
    """Replace a folder's crops with ``pngs``, in the order of ``record.crops()``, and mark it done.

    A kill at any moment leaves the folder either as it was, without a record, or complete.
    """
    with writing(f"in {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / RECORD).unlink(missing_ok=True)
        for name in filter(_LEFTOVER.fullmatch, os.listdir(folder)):
            (folder / name).unlink()
        for crop, png in zip(record.crops(), pngs, strict=True):
            (folder / crop_name(*crop)).write_bytes(png)
    write_atomically(folder / RECORD, json.dumps(_as_json(record)).encode())


def _as_json(record: Record) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "settings": record.settings._asdict(),
        "source_bytes": record.source_bytes,
        "frames_sampled": list(record.frames_sampled),
        "frames_without_face": record.frames_without_face,
        "tracks": [[face._asdict() for face in track] for track in record.tracks],
        **({"error": record.error} if record.error else {}),
    }


def read_record(folder: Path) -> Record:
    """Read the ``faces.json`` of one video's folder. Keys that it does not know are ignored."""
    path = folder / RECORD
    try:
        data = json.loads(path.read_bytes())
        require(
            data["format"] == FORMAT,
            f"{path} is in format {data['format']}, and this mmsid reads {FORMAT}. Upgrade mmsid.",
        )
        record = Record(
            Settings(*(data["settings"][name] for name in Settings._fields)),
            data["frames_sampled"],
            [[Face(*(face[name] for name in Face._fields)) for face in t] for t in data["tracks"]],
            data.get("error", ""),
            data["source_bytes"],
        )
        _check_shapes(record)
        return record
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Delete it and run `mmsid faces` again.") from error


def _check_shapes(record: Record) -> None:
    """Lost or doubled text, or a comma for a point, may leave JSON that parses."""
    for track in record.tracks:
        frames = [face.frame for face in track]
        if not (
            frames == sorted(set(frames).intersection(record.frames_sampled))
            and all(isinstance(frame, int) for frame in frames)
            and all(len(face.box) == 4 and list(map(len, face.points)) == [2] * 5 for face in track)
        ):
            raise ValueError("a track is damaged")


def read_records(root: str | Path) -> Iterator[tuple[str, Record]]:
    """Yield each finished video's id, which is its path below ``root``, and its record.

    The order is by name. Hidden folders are passed over, and links below ``root`` are not followed.
    """
    for folder, children, files in os.walk(root):
        children[:] = sorted(name for name in children if not name.startswith("."))
        if RECORD in files:
            yield Path(folder).relative_to(root).as_posix(), read_record(Path(folder))


def write_manifest(root: Path) -> None:
    """List the crops and failed videos below ``root``, in text that spreadsheets leave inert."""
    lines = [csv_line(MANIFEST_COLUMNS)]
    for video, record in read_records(root):
        video = inert(video, prefix="./")
        lines += (csv_line((f"{video}/{crop_name(*c)}", video, *c, "")) for c in record.crops())
        if record.error:
            lines.append(csv_line(("", video, "", "", inert(record.error))))
    write_atomically(root / MANIFEST, b"".join(lines))
