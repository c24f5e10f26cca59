"""A damaged video gives its own frames or an error, and an odd but whole one is read."""

import contextlib
import io
import zlib

import av
import pytest

from mmsid import InputError
from mmsid.faces.container import describe_video
from mmsid.faces.frames import map_frames
from tests.faces import videos
from tests.faults import damage
from tests.faults.damaged_videos import FORMATS, copies, whole

pytestmark = pytest.mark.filterwarnings("error")
EACH = 40 if damage.FULL else 6


@pytest.fixture
def sample(tmp_path):
    def sample(data, count=8):
        (path := tmp_path / "video").write_bytes(data)
        describe_video(path)
        return map_frames(path, count, lambda frame: zlib.crc32(frame))

    return sample


@pytest.mark.parametrize("ending", FORMATS)
def test_damage_that_the_container_shows_is_refused(sample, ending):
    expected = sample(whole(ending))
    for kind, data, shows in copies(ending, EACH):
        with contextlib.suppress(InputError):
            assert sample(data) == expected or not shows, kind


@pytest.mark.parametrize("ending", ["streaming.mp4", "avi", "flv", "mpg"])
def test_a_frame_that_the_decoder_has_patched_is_refused(sample, ending):
    expected, patched = sample(whole(ending)), 0
    for kind, data, _ in copies(ending, EACH):
        flags = []
        with contextlib.suppress(av.FFmpegError, IndexError, AttributeError, UnicodeError):
            if kind in ("flipped", "zeroed"):
                with av.open(io.BytesIO(data)) as container:
                    container.streams.video[0].codec_context.thread_count = 1
                    flags = [frame.decode_error_flags for frame in container.decode(video=0)]
        if any(flags):
            patched += 1
            with contextlib.suppress(InputError):
                assert sample(data) == expected, kind
    assert patched


@pytest.mark.parametrize("ending", FORMATS)
def test_an_unfinished_download_is_refused(sample, ending):
    data = whole(ending)
    with pytest.raises(InputError, match=r"truncated|no frames"):
        sample(data[: len(data) * 2 // 5].ljust(len(data) + 70_000, b"\0"))


@pytest.mark.parametrize("ending", ["mp4", "streaming.mp4", "fragments.mp4", "mkv", "webm", "avi"])
@pytest.mark.parametrize("tail", [b"\n", bytes(70_000), b"a camera's own trailer"], ids=len)
def test_bytes_after_the_end_are_no_damage(sample, ending, tail):
    assert sample(whole(ending) + tail) == sample(whole(ending))


def test_an_avi_may_hold_adobes_metadata(sample):
    assert b"JUNK" in (data := whole("avi"))
    assert sample(data.replace(b"JUNK", b"_PMX")) == sample(data)


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("kind", [Pipe, io.BytesIO])
@pytest.mark.parametrize("container", ["matroska", "avi", "flv", "asf", "mpegts", "ismv"])
def test_a_recording_with_silence_and_no_lengths_is_whole(sample, container, kind):
    with av.open(file := kind(), "w", container) as target:
        video, sound = target.add_stream("libx264", 25), target.add_stream("aac", 8000)
        video.codec_context.height, video.codec_context.width = 64, 96
        for pixels in videos.drifting(12):
            target.mux(video.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        silence = av.AudioFrame("s16", "mono", 4096)
        silence.planes[0].update(bytes(silence.planes[0].buffer_size))
        silence.sample_rate = 8000
        target.mux([*video.encode(), *sound.encode(silence), *sound.encode()])
    tails = [b"", b"\xa3", b"\r\n"] if container in ("matroska", "ismv") else [b""]
    assert [len(sample(file.getvalue() + tail, 50)) for tail in tails] == [12] * len(tails)


@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("libx264", {"x264-params": "keyint=11:bframes=3:b-adapt=0:open-gop=1"}),
        ("libx264", {"x264-params": "keyint=11:intra-refresh=1"}),
        ("libx265", {"x265-params": "keyint=11:log-level=none:pools=none", "preset": "ultrafast"}),
        ("mpeg2video", {"bf": "2"}),
        ("mpeg4", {"bf": "2"}),
    ],
)
def test_a_recording_may_start_anywhere(sample, tmp_path, codec, options):
    data = videos.write(tmp_path / "a.ts", videos.drifting(61), codec, options).read_bytes()
    for start in range(0, len(data) // 2, 188 * 7):
        with av.open(io.BytesIO(data[start:])) as container:
            total = sum(1 for _ in container.decode(video=0))
        assert len(sample(data[start:], 1000)) >= total - 1  # The first may be a part of one.
