import os
import struct

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid import InputError
from mmsid.faces import frames
from mmsid.faces.frames import map_frames, spread
from tests.faces import videos

B_FRAMES = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GROUPS = {"x264-params": B_FRAMES["x264-params"] + ":open-gop=1:keyint=11"}
HEVC = {"x265-params": "keyint=11:log-level=none:pools=none", "preset": "ultrafast"}


def sample(path, count):
    return map_frames(path, count, lambda frame: frame)


def assert_samples_a_full_decode(path, total=None):
    with av.open(path) as container:
        every = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(every) == (total or len(every))
    for count in (2, 7, 26, 1000):
        taken = sample(path, count)
        assert list(taken) == spread(len(every), count)
        assert all(np.array_equal(taken[index], every[index]) for index in taken)


@pytest.mark.parametrize(
    ("total", "count", "indices"),
    [(101, 5, [0, 25, 50, 75, 100]), (3, 50, [0, 1, 2]), (9, 1, [4]), (1, 5, [0]), (0, 5, [])],
)
def test_spread_indices(total, count, indices):
    assert spread(total, count) == indices


@given(st.integers(2, 10**6), st.integers(2, 300))
def test_spread_spans_the_video_in_even_steps(total, count):
    indices = spread(total, count)
    steps = np.diff(indices)
    assert (indices[0], indices[-1], len(indices)) == (0, total - 1, min(total, count))
    assert steps.min() >= max(1, steps.max() - 1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("b-frames.mp4", "libx264", B_FRAMES),
        ("open.mp4", "libx264", OPEN_GROUPS),
        ("refresh.mp4", "libx264", {"x264-params": "keyint=12:intra-refresh=1"}),
        ("no-count.mkv", "libx264", B_FRAMES),
        ("no-count.ts", "libx264", OPEN_GROUPS),
        ("no-times.avi", "libx264", B_FRAMES),
        ("no-container.h264", "libx264", B_FRAMES),
        ("phone.mov", "libx265", HEVC),
        ("vp9.webm", "libvpx-vp9", {"g": "12", "cpu-used": "8"}),
        ("mpeg4.avi", "mpeg4", {"bf": "2"}),
        ("mpeg2.mpg", "mpeg2video", {"bf": "2"}),
    ],
)
def test_the_frames_are_those_of_a_full_decode(tmp_path, name, codec, options):
    path = videos.write(tmp_path / name, videos.drifting(61), codec, options)
    assert_samples_a_full_decode(path, 61)


def test_frames_are_spread_by_index_when_the_rate_varies(tmp_path):
    times = [*range(20), *range(30, 130, 5)]
    assert_samples_a_full_decode(videos.write(tmp_path / "a.mp4", videos.drifting(40), times=times))


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    path = videos.write(tmp_path / "a.mp4", videos.drifting(40), times=range(-5, 35))
    assert_samples_a_full_decode(path, 35)


def test_a_stream_may_start_between_key_frames(tmp_path):
    path = videos.write(tmp_path / "a.ts", videos.drifting(61), options=B_FRAMES)
    content = path.read_bytes()
    path.write_bytes(content[len(content) // 188 // 3 * 188 :])
    assert_samples_a_full_decode(path)


@pytest.mark.parametrize("claim", [0, 7, 5000])
def test_a_wrong_frame_count_is_ignored(tmp_path, claim):
    path = videos.write(tmp_path / "a.avi", videos.drifting(30), "mpeg4")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"strh") + 40, claim)
    path.write_bytes(content)
    with av.open(path) as container:
        assert container.streams.video[0].frames == claim
    assert list(sample(path, 3)) == [0, 14, 29]


@pytest.mark.parametrize("options", [B_FRAMES, OPEN_GROUPS])
def test_an_ordinary_video_is_not_decoded_in_full(tmp_path, monkeypatch, options):
    monkeypatch.delattr(frames, "_every_frame")
    path = videos.write(tmp_path / "a.mp4", videos.drifting(61), options=options)
    assert [len(sample(path, count)) for count in (3, 7, 26)] == [3, 7, 26]


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_agrees_with_opencv(tmp_path, degrees):
    path = videos.write(
        tmp_path / "a.mp4", videos.drifting(3), prepare=lambda s: s.set_display_rotation(degrees)
    )
    expected = cv2.VideoCapture(str(path)).read()[1][..., ::-1]
    assert expected.shape == ((96, 64, 3) if degrees % 180 else (64, 96, 3))
    assert np.abs(sample(path, 3)[0].astype(int) - expected).mean() < 3


def test_a_mirrored_video_is_not_turned_upside_down(tmp_path):
    pixels = videos.drifting(3)
    plain = videos.write(tmp_path / "a.mp4", pixels)
    mirrored = videos.write(
        tmp_path / "b.mp4", pixels, prepare=lambda s: s.set_display_rotation(0, hflip=True)
    )
    assert np.array_equal(sample(mirrored, 3)[2], sample(plain, 3)[2][:, ::-1])


@pytest.mark.parametrize(
    ("name", "muxer"),
    [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})],
)
def test_a_truncated_video_is_refused(tmp_path, name, muxer):
    path = videos.write(tmp_path / name, videos.drifting(100), "mpeg4", muxer=muxer)
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.raises(InputError, match="truncated"):
        sample(path, 5)


def test_what_is_no_video_is_refused_with_its_reason(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("<html>Not found</html>")
    os.mkfifo(tmp_path / "pipe.mp4")
    with av.open(tmp_path / "audio.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode()])
    reasons = {"empty": "empty", "text": "not a video", "pipe": "empty", "missing": "No such file"}
    for name, reason in {**reasons, "audio": "no video stream"}.items():
        with pytest.raises(InputError, match=reason):
            sample(tmp_path / f"{name}.mp4", 5)


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile private.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, playlist):
    videos.write(tmp_path / "private.ts", videos.drifting(5))
    (tmp_path / name).write_text(playlist)
    with av.open(tmp_path / name) as container:
        assert next(container.decode(video=0))  # Left to itself, FFmpeg follows it.
    with pytest.raises(InputError, match="not a video"):
        sample(tmp_path / name, 5)


@pytest.mark.parametrize("name", ["concat:a.mp4", "%03d [面].mp4", os.fsdecode(b"\xff.mp4")])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = videos.write(tmp_path / "b.mp4", videos.drifting(3)).rename(name)
    assert list(sample(path, 5)) == [0, 1, 2]


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = videos.write(
        tmp_path / "a.avi",
        videos.drifting(3),
        "mpeg4",
        prepare=lambda s: s.metadata.update(title="cafe"),
    )
    assert b"cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert list(sample(path, 5)) == [0, 1, 2]
