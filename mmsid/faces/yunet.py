"""The default face detector: YuNet, run by OpenCV."""

import hashlib
import os
from pathlib import Path

import cv2
import numpy as np

from mmsid.errors import InputError, require
from mmsid.faces.detection import Detection

REPOSITORY = "opencv/face_detection_yunet"
FILE = "face_detection_yunet_2023mar.onnx"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"

# An image is shrunk to the short search size, unless that takes a face of 60 pixels under 20.
_SHORT_SEARCH, _LONG_SEARCH, _MOST_SHRINK = 640, 1920, 3
# YuNet knows faces of 10 to 300 pixels, so close-ups get a second search, this much smaller.
_CLOSE_UP, _CLOSE_UP_SHRINK = 160, 4
# A face found in a shrunken image is measured again in a window of two face sides.
_WINDOW = 192
# Shrinking costs a small face some of its score, which it gets back in the window.
_SEARCH_SLACK = 0.8


class YuNet:
    """Find faces in a shrunken image, then take each one's points from the full-size pixels.

    Args:
        model: An ONNX file. By default the makers' is downloaded once and checked by its hash.
        min_score: The least confidence that counts as a face.

    Attributes:
        weights: The start of the file's SHA-256.
    """

    def __init__(self, model: str | os.PathLike[str] | None = None, min_score: float = 0.6) -> None:
        path = download() if model is None else Path(model)
        require(path.is_file(), f"There is no face model file {path}.")
        content = path.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        require(
            model is not None or digest == SHA256,
            f"{path} does not have the SHA-256 of {FILE}. Delete it and try again.",
        )
        self.weights, self.min_score = digest[:12], min_score
        try:
            # A network plans its memory again whenever the size changes, so each use has its own.
            self._search = _Network(content, min_score * _SEARCH_SLACK)
            self._close_up = _Network(content, min_score * _SEARCH_SLACK)
            self._window = _Network(content, min_score)
        except cv2.error as error:
            raise InputError(f"{path} is not a YuNet model. {_how_to_fetch()}") from error

    def __call__(self, image: np.ndarray) -> list[Detection]:
        longest = max(image.shape[:2])
        shrink = max(1, min(longest / _SHORT_SEARCH, _MOST_SHRINK), longest / _LONG_SEARCH)
        small = _shrunk(image, shrink)
        found = [_placed(face, shrink) for face in self._search(small)]
        if shrink > 1:
            found = self._measured(image, found)
        close_ups = self._close_up(_shrunk(small, _CLOSE_UP_SHRINK))
        close_ups = [_placed(face, shrink * _CLOSE_UP_SHRINK) for face in close_ups]
        found += self._measured(image, [f for f in close_ups if f.side > shrink * _CLOSE_UP])
        faces: list[Detection] = []
        for face in sorted(found, key=lambda face: -face.score):
            if face.score >= self.min_score and not any(_same(face, kept) for kept in faces):
                faces.append(face)
        return faces

    def _measured(self, image: np.ndarray, guesses: list[Detection]) -> list[Detection]:
        """Each guess as a closer look finds it. One that is no face up close is dropped."""
        faces = []
        for guess in guesses:
            scale = 2 * guess.side / _WINDOW
            corner = guess.centre - guess.side
            matrix = np.column_stack([scale * np.eye(2), corner])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            window = cv2.warpAffine(image, matrix, (_WINDOW, _WINDOW), flags=flags)
            seen = [_placed(face, scale, corner) for face in self._window(window)]
            faces += sorted((f for f in seen if _same(f, guess)), key=guess.distance)[:1]
        return faces


class _Network:
    """OpenCV's detector, on RGB images of any size."""

    def __init__(self, content: bytes, min_score: float) -> None:
        logging = cv2.utils.logging
        level = logging.setLogLevel(logging.LOG_LEVEL_SILENT)  # OpenCV 5 warns of its own default.
        try:
            weights, config = np.frombuffer(content, np.uint8), np.empty(0, np.uint8)
            self._net = cv2.FaceDetectorYN.create("onnx", weights, config, (64, 64), min_score)
            self(np.zeros((64, 64, 3), np.uint8))  # Another network's file loads, and fails here.
        finally:
            logging.setLogLevel(level)

    def __call__(self, image: np.ndarray) -> list[Detection]:
        self._net.setInputSize((image.shape[1], image.shape[0]))
        rows = self._net.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
        return [
            Detection(np.r_[row[:2], row[:2] + row[2:4]], row[4:14].reshape(5, 2), float(row[14]))
            for row in (() if rows is None else rows.astype(float))
            if np.isfinite(row).all()
        ]


def _shrunk(image: np.ndarray, shrink: float) -> np.ndarray:
    if shrink == 1:
        return image
    height, width = (max(1, round(side / shrink)) for side in image.shape[:2])
    # Averaging areas is several times slower, and the search needs no more than this.
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def _placed(face: Detection, scale: float, corner: np.ndarray | float = 0) -> Detection:
    """A face of a scaled window, in the pixels of the whole image."""
    box = face.box.reshape(2, 2) * scale + corner
    return Detection(box.ravel(), face.points * scale + corner, face.score)


def _same(one: Detection, other: Detection) -> bool:
    return one.distance(other) < 0.35 and 0.4 < one.side / other.side < 2.5


def download() -> Path:
    """The makers' file in the Hugging Face cache, which the network fills the first time."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(REPOSITORY, FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # The hub's client has raised another family in each major version.
        raise InputError(
            f"Cannot download the face detector ({type(error).__name__}). {_how_to_fetch()}"
        ) from error


def _how_to_fetch() -> str:
    return (
        f"Fetch {FILE} from the Hugging Face repository {REPOSITORY} (SHA-256 {SHA256}) "
        "and pass it with --face-model FILE."
    )
