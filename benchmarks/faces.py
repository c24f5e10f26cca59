"""Face extraction and a video's score, beside a plain OpenCV loop.

Both sides take the same frames, and are timed by the processor time that they use.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import torch

from benchmarks.fac import save_xception
from benchmarks.inputs import SAMPLE, Bench
from benchmarks.table import Row
from benchmarks.timing import Work, best, in_own_process, once, watched
from mmsid import SIDInferencer
from mmsid.faces import extract_folder
from mmsid.faces.align import align
from mmsid.faces.frames import spread
from mmsid.faces.yunet import download
from mmsid.io.face_crops import Settings
from mmsid.io.images import read_image
from tests import plain

_FPS = 30
# One group of pictures, which longer videos repeat. It is as long as x264 makes them by default.
_GROUP = 250


def _encode_group(height: int, path: Path) -> None:
    """A swaying, noisy camera on the sample's portrait."""
    rows = [
        np.hstack([read_image(SAMPLE / f"train/real/astronaut_{y}_{x}.webp") for x in (0, 256)])
        for y in (0, 256)
    ]
    width, rng = height * 16 // 9, np.random.default_rng(0)
    scene = cv2.resize(np.vstack(rows), (width + 64, width + 64), interpolation=cv2.INTER_CUBIC)
    noise = rng.integers(6, size=(7, height, width, 3), dtype=np.uint8)
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", _FPS, {"preset": "veryfast", "sc_threshold": "0"})
        stream.codec_context.width, stream.codec_context.height = width, height
        for index in range(_GROUP):
            top, left = (round(32 + 32 * np.sin(index / period)) for period in (17, 29))
            frame = cv2.add(scene[top:, left:][:height, :width], noise[index % len(noise)])
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        video.mux(stream.encode())


def _video(bench: Bench, height: int, groups: int) -> Path:
    """Join copies of one group without encoding it again."""
    if not (group := bench.root / f"{height}p.mp4").exists():
        _encode_group(height, group)
    with av.open(path := bench.folder() / group.name, "w") as video:
        for turn in range(groups):
            with av.open(group) as source:
                original = source.streams.video[0]
                if turn == 0:
                    stream = video.add_stream_from_template(original)
                shift = round(turn * _GROUP / _FPS / original.time_base)
                for packet in source.demux(original):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        video.mux(packet)
    return path


def _plain_loop(video: Path, out: Path, model: str) -> None:
    """Decode every frame, and detect at full size on the sampled ones."""
    settings = Settings()
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    detector = cv2.FaceDetectorYN.create(model, "", size, settings.min_score)
    total = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    wanted = set(spread(total, settings.frames))
    for index in range(total):
        frame = capture.read()[1]
        if index in wanted and (rows := detector.detect(frame)[1]) is not None:
            for number, row in enumerate(rows):
                crop = align(frame, np.float64(row[4:14]).reshape(5, 2), settings.size)[0]
                cv2.imwrite(str(out / f"face{number}_{index:06d}.png"), crop)


def _timing(video: Path, model: str, weights: str) -> Work:
    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    torch.set_num_threads(1)
    (theirs := video.with_name("plain")).mkdir()
    contenders = {
        "reference": partial(_plain_loop, video, theirs, model),
        "ours": partial(
            extract_folder, video, video.with_name("ours"), face_model=model, workers=1
        ),
    }

    def run() -> dict[str, float]:
        times = best(contenders, rounds=1, warm=False, clock=time.process_time)
        crops = sorted(theirs.glob("face0_*"))  # At full size, YuNet finds a false face too.
        assert crops, "The plain loop found no face."
        assert len(list(video.parent.glob("ours/*/*.png"))) == len(crops), "We found other faces."
        network = torch.no_grad()(plain.seed_weights(plain.xception()))
        times["network"] = once(
            lambda: [network(plain.load(crop, plain.ACMF_TEST)[None]) for crop in crops],
            time.process_time,
        )
        score = SIDInferencer(weights, "cpu", face_model=model)
        times["score"] = once(partial(score, video), time.process_time)
        return times

    return run


def faces(bench: Bench) -> Iterator[Row]:
    model = bench.face_model or str(download())
    for height, groups in [(360, 2)] if bench.quick else [(720, 1), (1080, 7), (1080, 72)]:
        video = _video(bench, height, groups)
        what = f"{groups * _GROUP / _FPS:.0f} s of {height}p"
        times = in_own_process(_timing, video, model, save_xception(bench))()
        yield Row(f"Face crops of {what}, on one thread", times["ours"], times["reference"])
        work = f"`SIDInferencer` with Xception and no FAC, {what}, on one thread"
        yield Row(work, times["score"], times["reference"] + times["network"])
        command = ("faces", video, "--out", bench.folder(), "--face-model", model)
        yield Row(f"`mmsid faces`, {what}", **watched(*command))
