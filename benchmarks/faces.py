"""Face extraction beside a plain OpenCV loop, and its peak memory on a short and a long video.

Both sides sample the same frames, write the same crops as PNG, and work in one process on one
thread. Run it from the repository's root, on Linux:
``python -m benchmarks.faces CLIPS [--face-model FILE]``.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.common import compare, processor
from mmsid.faces import extract_folder
from mmsid.faces.align import align
from mmsid.faces.frames import spread
from mmsid.faces.yunet import download
from mmsid.io.face_crops import Settings

FPS = 30
# One group of pictures, which longer videos repeat. It is as long as x264 makes them by default.
GROUP = 250
CASES = ((720, 1), (720, 7), (1080, 1), (1080, 7))  # The height, and the number of groups.
MEASURE_MEMORY = (
    "import sys; from mmsid.cli import main; main(sys.argv[1:]); "
    "print(open('/proc/self/status').read())"
)


def encode_group(clip: Path, height: int, path: Path) -> None:
    """Play a clip to and fro, enlarged to ``height`` and mirrored at its sides to fill 16:9."""
    with av.open(clip) as source:
        frames = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)]
    frames += frames[::-1]
    width = height * 16 // 9
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", FPS, {"preset": "veryfast", "sc_threshold": "0"})
        stream.codec_context.width, stream.codec_context.height = width, height
        for index in range(GROUP):
            frame = frames[index % len(frames)]
            inner = min(width, frame.shape[1] * height // frame.shape[0])
            left = (width - inner) // 2
            frame = cv2.resize(frame, (inner, height))
            frame = cv2.copyMakeBorder(frame, 0, 0, left, width - inner - left, cv2.BORDER_REFLECT)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        video.mux(stream.encode())


def repeat(group: Path, times: int) -> Path:
    """Join copies of a video without encoding it again."""
    path = group.with_stem(f"{group.stem}x{times}")
    with av.open(path, "w") as video:
        for turn in range(times):
            with av.open(group) as source:
                original = source.streams.video[0]
                if turn == 0:
                    stream = video.add_stream_from_template(original)
                shift = round(turn * GROUP / FPS / original.time_base)
                for packet in source.demux(original):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        video.mux(packet)
    return path


def plain_loop(video: Path, out: Path, model: Path) -> int:
    """Decode every frame, and detect at full size on the sampled ones. Return the crops made."""
    settings, crops = Settings(), 0
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    detector = cv2.FaceDetectorYN.create(str(model), "", size, settings.min_score)
    total = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    wanted = set(spread(total, settings.frames))
    for index in range(total):
        frame = capture.read()[1]
        if index in wanted and (rows := detector.detect(frame)[1]) is not None:
            for number, row in enumerate(rows):
                crop = align(frame, np.float64(row[4:14]).reshape(5, 2), settings.size)[0]
                crops += cv2.imwrite(str(out / f"face{number}_{index:06d}.png"), crop)
    return crops


def measure_speed(video: Path, model: Path, rounds: int) -> None:
    crops = {}

    def plain() -> None:
        crops["plain"] = plain_loop(video, Path(tempfile.mkdtemp(dir=video.parent)), model)

    def ours() -> None:
        out = tempfile.mkdtemp(dir=video.parent)
        crops["mmsid"] = extract_folder(video, out, face_model=str(model), workers=1).crops

    compare({"plain loop": plain, "mmsid": ours}, rounds, clock=time.process_time)
    print(f"  crops: {crops['plain']} and {crops['mmsid']}")


def peak_megabytes(video: Path, model: Path) -> float:
    """The most memory that the whole command holds."""
    out = tempfile.mkdtemp(dir=video.parent)
    arguments = ["faces", str(video), "--out", out, "--face-model", str(model)]
    command = [sys.executable, "-c", MEASURE_MEMORY, *arguments]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder whose first MP4 file shows a face")
    parser.add_argument("--face-model", type=Path, metavar="FILE")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    if not (clips := sorted(args.clips.glob("*.mp4"))):
        parser.error(f"{args.clips} holds no MP4 file")
    model = args.face_model or download()
    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    print(f"{processor()}, one thread, CPU time a video, H.264 made from {clips[0].name}")
    with tempfile.TemporaryDirectory() as folder:
        groups = {height: Path(folder, f"{height}p.mp4") for height, _ in CASES}
        for height, path in groups.items():
            encode_group(clips[0], height, path)
        for height, times in CASES:
            print(f"{height}p, {times * GROUP / FPS:.0f} s")
            measure_speed(repeat(groups[height], times), model, args.rounds)
        print("Peak memory of the command, 1080p")
        for times in (7, 72):
            megabytes = peak_megabytes(repeat(groups[1080], times), model)
            print(f"  {times * GROUP / FPS:3.0f} s  {megabytes:4.0f} MiB")


if __name__ == "__main__":
    main()
