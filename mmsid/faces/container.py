"""Open a video file safely, and list its frames without decoding them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from mmsid.errors import InputError, require
from mmsid.faces.framing import is_whole
from mmsid.io.images import ImageInfo

NO_TIME = np.iinfo(np.int64).min

# FFmpeg picks a format by content. None of these can name another file or a URL, as a playlist can.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,flv,ogg,mpeg,mpegts,mxf,mpegvideo,h264,hevc",
    "protocol_whitelist": "file",
}
_NAMES = {"mov": "MP4", "matroska": "MKV"}
_PACKET = np.dtype([("time", np.int64), ("key", bool), ("shown", bool)])
_TRUNCATED = "the video is truncated or damaged"
_SLACK_SECONDS = 0.5


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Give the container and its first video stream, which decodes on the caller's thread.

    Raises:
        InputError: The file does not open or decode. The message is the bare reason.
    """
    try:
        require(path.stat().st_size > 0, "the file is empty")  # So is a pipe, which would block.
        try:
            container = av.open(f"file:{path.absolute()}", container_options=_OPTIONS)
        except (av.FFmpegError, UnicodeError) as error:
            if isinstance(error, PermissionError):
                raise
            raise InputError("not a video in a known format, or a truncated one") from error
        with container:
            videos = container.streams.video
            videos = tuple(s for s in videos if not s.disposition & Disposition.attached_pic)
            require(videos, "the file has no video stream")
            require(videos[0].codec_context, "there is no decoder for the video's codec")
            videos[0].codec_context.thread_count = 1
            yield container, videos[0]
    except av.InvalidDataError as error:
        raise InputError(_TRUNCATED) from error
    except (OSError, av.FFmpegError) as error:
        raise InputError(error.strerror) from error


def describe_video(path: Path) -> ImageInfo:
    """The container's first name in FFmpeg, and the size of a stored frame."""
    with open_video(path) as (container, stream):
        name, codec = _name(container), stream.codec_context
        return ImageInfo(_NAMES.get(name, name.upper()), codec.width, codec.height, None)


def _name(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """The stream's packets in decoding order, without the empty ones."""
    return (packet for packet in container.demux(stream) if packet.size)


def unharmed(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Pass frames on, and raise :class:`InputError` at one whose errors the decoder has hidden.

    A recording may start between key frames, so those before the first one are not judged.
    """
    started = False
    for frame in frames:
        started |= frame.key_frame
        require(not (started and (frame.is_corrupt or frame.decode_error_flags)), _TRUNCATED)
        yield frame


def list_packets(path: Path) -> np.ndarray:
    """Each packet's ``time``, and whether it is a ``key`` frame and is ``shown``.

    The header's frame count, which may be missing or wrong, plays no part.

    Raises:
        InputError: The file does not open, or its container shows that it is cut or damaged.
    """
    with open_video(path) as (container, stream):
        size = os.path.getsize(path)
        require(all(e.pos + e.size <= size for e in stream.index_entries), _TRUNCATED)
        require(is_whole(path, _name(container)), _TRUNCATED)
        return np.fromiter(_rows(container, stream), _PACKET)


def _rows(container: InputContainer, stream: VideoStream) -> Iterator[tuple[int, bool, bool]]:
    end = 0.0
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            end = max(end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
        if packet.size and packet.stream_index == stream.index:
            require(not packet.is_corrupt, _TRUNCATED)
            time = NO_TIME if packet.pts is None else packet.pts
            yield time, packet.is_keyframe, not packet.is_discard
    # Matroska keeps its index at the end, so only its duration tells that the end is missing. A
    # stream has a duration of its own where FFmpeg has had to guess.
    if "matroska" in container.format.name and container.duration and stream.duration is None:
        require(end > container.duration / av.time_base - _SLACK_SECONDS, _TRUNCATED)
