"""Small generated videos, and a detector that takes coloured squares for faces."""

from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from mmsid.faces import Detection

SHARED = Path(__file__).resolve().parents[3] / "shared" / "faces"
MODEL = SHARED / "face_detection_yunet_2023mar.onnx"
needs_shared = pytest.mark.skipif(
    not MODEL.is_file(), reason="there is no shared/faces beside the checkout"
)
# Five points on a unit square.
POINTS = np.array([(0.3, 0.35), (0.7, 0.35), (0.5, 0.55), (0.35, 0.75), (0.65, 0.75)])
SQUARES = "tests.faces.videos.Squares"


def write(path, frames, codec="libx264", options=None, muxer=None, prepare=None, times=None):
    """Encode RGB frames at 25 a second, or at the given numbers of 25ths."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, 25, options or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if prepare:
            prepare(stream)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = times[index] if times else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def drifting(count):
    """Frames of a moving texture, no two of them alike."""
    noise = np.random.default_rng(0).integers(0, 256, (12, count // 8 + 13, 3), np.uint8)
    wide = cv2.resize(noise, None, fx=8, fy=8)
    return [wide[:64, start : start + 96].copy() for start in range(count)]


def scene(red=None, green=None):
    """A black frame with up to two squares, each given as its left, top and side."""
    frame = np.zeros((96, 160, 3), np.uint8)
    for channel, square in enumerate((red, green)):
        if square:
            left, top, side = square
            frame[top : top + side, left : left + side, channel] = 255
    return frame


def one_face(path, count=6):
    return write(path, [scene((20 + 2 * index, 20, 40)) for index in range(count)])


def face(left, top, side, score=0.95):
    box = np.array([left, top, left + side, top + side], float)
    return Detection(box, POINTS * side + (left, top), score)


class Squares:
    def __init__(self, model=None, min_score=0.6):
        self.weights = model or ""

    def __call__(self, image):
        boxes = [cv2.boundingRect(np.uint8(image[..., channel] > 128)) for channel in (0, 1)]
        return [face(left, top, side) for left, top, side, _ in boxes if side]
