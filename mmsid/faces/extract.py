"""Decode, detect, track and align: the faces of one video or photograph, in memory."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmsid.errors import ImageError, InputError
from mmsid.faces.align import align
from mmsid.faces.detection import Detection, Detector
from mmsid.faces.frames import map_frames
from mmsid.faces.tracks import follow
from mmsid.io.face_crops import Face, Record, Settings
from mmsid.io.images import EXTENSIONS, decode

NO_FACE = "no face was found"


class Faces(NamedTuple):
    """The people of one video.

    Attributes:
        record: Their tracks, or in its ``error`` the reason why there are none.
        crops: For each track, its crops as RGB, NHWC, uint8.
    """

    record: Record
    crops: list[np.ndarray]


class _Sighting(NamedTuple):
    detection: Detection
    crop: np.ndarray
    points: np.ndarray

    def as_face(self, frame: int) -> Face:
        box, score = self.detection.box.round(2).tolist(), round(float(self.detection.score), 4)
        return Face(frame, box, score, self.points.round(2).tolist())


def extract_faces(
    source: str | os.PathLike[str] | np.ndarray,
    detector: Detector,
    settings: Settings = Settings(),  # noqa: B008 (a tuple cannot change)
) -> Faces:
    """Find, follow and align the faces of a video or a photograph. Nothing is written.

    An input that does not decode or shows no face raises nothing: its record has an ``error``.

    Args:
        source: A video's path, a photograph's, or upright pixels as RGB, HWC, uint8.
        detector: What finds the faces of one frame.
        settings: How many frames to sample, and the crops' size and margin.
    """

    def look(image: np.ndarray) -> list[_Sighting]:
        size, margin = settings.size, settings.margin
        return [_Sighting(f, *align(image, f.points, size, margin)) for f in detector(image)]

    try:
        if isinstance(source, np.ndarray):
            seen = {0: look(source)}
        elif os.fspath(source).lower().endswith(EXTENSIONS):
            seen = {0: look(decode(source, upright=True)[0])}
        else:
            seen = map_frames(Path(source), settings.frames, look)
    except InputError as error:
        reason = error.reason if isinstance(error, ImageError) else str(error)
        return Faces(Record(settings, error=reason), [])
    tracks = follow({frame: [one.detection for one in seen[frame]] for frame in seen})
    faces = [[seen[frame][i].as_face(frame) for frame, i in track.items()] for track in tracks]
    crops = [np.stack([seen[frame][i].crop for frame, i in track.items()]) for track in tracks]
    return Faces(Record(settings, list(seen), faces, "" if tracks else NO_FACE), crops)
