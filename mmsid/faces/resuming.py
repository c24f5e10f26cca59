"""Tell which videos an earlier run finished, and refuse a folder that holds other work."""

import os
from collections.abc import Mapping
from pathlib import Path

from mmsid.errors import require, some
from mmsid.io.face_crops import (
    MANIFEST,
    MANIFEST_COLUMNS,
    RECORD,
    Record,
    Settings,
    crop_name,
    read_record,
    read_records,
)


def check_folder(out: Path, settings: Settings) -> None:
    """Refuse a folder that has crops of other settings, or someone else's manifest."""
    if (out / MANIFEST).exists():
        with (out / MANIFEST).open("rb") as file:
            ours = file.readline().strip() == ",".join(MANIFEST_COLUMNS).encode()
        require(ours, f"{out / MANIFEST} is not a list of face crops. Choose another folder.")
    if first := next(read_records(out), None):
        _check_settings(out, first[1], settings)


def count_others(out: Path, videos: Mapping[str, Path]) -> int:
    """Count the videos in ``out`` that are not among these. One that has only moved is refused.

    It would otherwise stay in its old split, or under its old label, as well as in the new.
    """
    others = {
        (os.path.basename(name), record.source_bytes): name
        for name, record in read_records(out)
        if name not in videos
    }
    moved = [
        f"{out / old} (now {name})"
        for name, path in (videos.items() if others else ())
        if (old := others.get((os.path.basename(name), source_bytes(path))))
    ]
    require(not moved, f"These videos have moved. Delete their old crops: {some(moved, 3)}.")
    return len(others)


def finished(folder: Path, video: Path, settings: Settings) -> Record | None:
    """The record in a video's folder, or None if the video is still to do.

    A file that did not decode is tried again, since the cause may have passed.
    """
    if not os.path.isfile(folder / RECORD):
        return None
    record = read_record(folder)
    _check_settings(folder, record, settings)
    if record.source_bytes != source_bytes(video):
        require(
            record.error,
            f"{folder} holds the faces of another file than {video}. "
            "Delete it, or choose another folder.",
        )
        return None
    whole = {crop_name(*crop) for crop in record.crops()} <= set(os.listdir(folder))
    return record if whole and record.frames_sampled else None


def source_bytes(video: Path) -> int:
    return os.path.getsize(video) if os.path.exists(video) else 0


def _check_settings(place: Path, record: Record, settings: Settings) -> None:
    pairs = zip(Settings._fields, record.settings, settings, strict=True)
    changes = "; ".join(f"{name} {old}, not {new}" for name, old, new in pairs if old != new)
    require(not changes, f"{place} was made with other settings ({changes}). Choose a new folder.")
