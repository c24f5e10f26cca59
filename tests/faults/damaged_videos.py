"""A clip in each common container and codec, and the damage that each must show."""

import functools
import tempfile
from pathlib import Path

from tests.faces import videos
from tests.faults import damage

_H264 = "libx264", {"x264-params": "keyint=12:bframes=2:threads=1"}
_HEVC = "libx265", {"x265-params": "keyint=12:log-level=none:pools=none", "preset": "ultrafast"}
_CUTS = {"cut", "cut_and_closed"}
_ENDS = _CUTS | {"zero_tail"}
# A file name's ending: codec, its options, the muxer's, and the kinds of damage that always show.
FORMATS = {
    "mp4": (*_H264, {}, _ENDS),
    "streaming.mp4": (*_H264, {"movflags": "faststart"}, _ENDS),
    "fragments.mp4": (*_H264, {"movflags": "frag_keyframe+empty_moov"}, set()),
    "hevc.mov": (*_HEVC, {"movflags": "faststart"}, _CUTS),
    "mkv": (*_H264, {}, _ENDS | {"flipped", "zeroed", "doubled", "crlf"}),
    "webm": ("libvpx-vp9", {"g": "12", "cpu-used": "8"}, {}, _ENDS),
    "avi": ("mpeg4", {}, {}, _ENDS),
    "flv": (*_H264, {}, {"zero_tail"}),
    "wmv": ("wmv2", {}, {}, _CUTS),
    "ts": (*_H264, {}, set()),
    "mpg": ("mpeg2video", {}, {}, set()),
}


@functools.cache
def whole(ending):
    frames = videos.drifting(36)
    for index, frame in enumerate(frames):  # A red face for `videos.Squares`.
        frame //= 2
        frame[12:52, 10 + index : 50 + index, 0] = 255
    with tempfile.TemporaryDirectory() as folder:
        return videos.write(Path(folder, f"a.{ending}"), frames, *FORMATS[ending][:3]).read_bytes()


def copies(ending, each):
    """Yield each copy's kind, its bytes, and whether the format must show that damage."""
    for kind, data in damage.copies(whole(ending), each):
        yield kind, data, kind in FORMATS[ending][3] | {"other"}
