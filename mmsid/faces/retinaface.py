"""The face detector of the ACMF paper, from the optional package ``uniface``."""

import cv2
import numpy as np

from mmsid.errors import InputError, blame, require
from mmsid.faces.detection import Detection
from mmsid.telemetry import import_onnxruntime


class RetinaFace:
    """RetinaFace on ONNX Runtime. ``uniface`` downloads the weights and checks their hash.

    Args:
        model: The name of one of its weight sets, ``retinaface_r50`` by default.
        min_score: The least confidence that counts as a face.

    Attributes:
        weights: That name.
    """

    def __init__(self, model: str | None = None, min_score: float = 0.6) -> None:
        try:
            import_onnxruntime()
            from uniface import constants, detection
        except ImportError as error:
            raise InputError(
                f"RetinaFace needs an extra ({error}). Run: pip install 'mmsid[retinaface]'"
            ) from error
        self.weights = model or "retinaface_r50"
        names = [weights.value for weights in constants.RetinaFaceWeights]
        require(self.weights in names, f"RetinaFace's model is one of {', '.join(names)}.")
        with blame(
            f"Cannot load RetinaFace. Offline, put uniface's {self.weights}.onnx in a folder "
            "and name that folder in UNIFACE_CACHE_DIR"
        ):
            self._net = detection.RetinaFace(
                model_name=constants.RetinaFaceWeights(self.weights), confidence_threshold=min_score
            )

    def __call__(self, image: np.ndarray) -> list[Detection]:
        return [
            Detection(face.bbox.astype(float), face.landmarks.astype(float), float(face.confidence))
            for face in self._net.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        ]
