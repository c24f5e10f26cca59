"""Take evenly spread frames from a video, one at a time, decoding as few others as possible."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from mmsid.errors import InputError, require
from mmsid.faces.container import NO_TIME, list_packets, open_video, packets, unharmed

T = TypeVar("T")
_Frames = Iterable[tuple[int, av.VideoFrame]]


def spread(total: int, count: int) -> list[int]:
    """``count`` even indices from the first of ``total`` frames to the last, or all of them."""
    count = min(total, count)
    if count == 1:
        return [(total - 1) // 2]
    return [step * (total - 1) // (count - 1) for step in range(count)]


def map_frames(path: Path, count: int, function: Callable[[np.ndarray], T]) -> dict[int, T]:
    """Apply ``function`` to evenly spread frames, upright and as RGB, HWC, uint8.

    Returns:
        Its results by rising frame index. No frame is kept.

    Raises:
        InputError: The file is not a whole video. The message is the bare reason.
    """
    table = list_packets(path)
    indices = spread(int(table["shown"].sum()), count)
    results = _apply(function, _by_time(path, table, indices))
    if not indices or len(results) < len(indices):  # The packets do not tell what the frames are.
        indices = spread(sum(1 for _ in _every_frame(path)), count)
        require(indices, "the video has no frames that decode")
        wanted = set(indices)
        results = _apply(function, (pair for pair in _every_frame(path) if pair[0] in wanted))
    return dict(sorted(results.items()))


def _every_frame(path: Path) -> _Frames:
    with open_video(path) as (container, stream):
        yield from enumerate(unharmed(container.decode(stream)))


def _by_time(path: Path, table: np.ndarray, indices: list[int]) -> _Frames:
    """Decode only what the wanted frames rest on. Some are left out if the times are unsound."""
    times = table["time"]
    shown = np.flatnonzero(table["shown"])
    places = shown[np.argsort(times[shown])][indices]
    wanted = dict(zip(times[places].tolist(), indices, strict=True))
    needed = _needed(table, places)
    with open_video(path) as (container, stream):
        decoder = stream.codec_context
        # AVI numbers its packets in decoding order, even where frames are shown in another.
        misnumbered = decoder.has_b_frames and (np.diff(times) > 0).all()
        if misnumbered or NO_TIME in times or len(np.unique(times)) < len(times):
            return

        def decoded() -> Iterator[av.VideoFrame]:
            for place, packet in enumerate(packets(container, stream)):
                if place >= len(needed) or not needed[place]:
                    continue
                if decoder.name == "h264":  # In HEVC, higher layers may rest on such frames.
                    decoder.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
                yield from decoder.decode(packet)
                if not needed[place + 1 : place + 2].any():
                    yield from decoder.decode(None)
                    decoder.flush_buffers()

        try:
            yield from ((wanted[f.pts], f) for f in unharmed(decoded()) if f.pts in wanted)
        except (av.InvalidDataError, InputError):
            return  # A key frame may need headers that only the start of the stream holds.


def _needed(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Mark the packets from the key frame before each wanted packet up to that packet."""
    needed = np.zeros(len(table), bool)
    keys = np.flatnonzero(table["key"])
    for place in places:
        # In an open group of pictures, a frame shown before its key frame needs the group before.
        starts = keys[(keys <= place) & (table["time"][keys] <= table["time"][place])]
        needed[starts[-1] if len(starts) else 0 : place + 1] = True
    return needed


def _apply(function: Callable[[np.ndarray], T], frames: _Frames) -> dict[int, T]:
    results, reformatter, matrix = {}, VideoReformatter(), None
    for index, frame in frames:
        if matrix is None:  # Only once: a frame whose side data is read waits for the collector.
            matrix = _display_matrix(frame)
        pixels = reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
        results[index] = function(_upright(pixels, matrix))
    return results


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """The 2x2 matrix that takes a stored (x, y) row to where a player shows it."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if data is None else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2]


def _upright(pixels: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        pixels, matrix = cv2.transpose(pixels), matrix[::-1]
    for axis in (0, 1):
        if matrix[axis, axis] < 0:
            pixels = cv2.flip(pixels, 1 - axis)
    return np.ascontiguousarray(pixels)
