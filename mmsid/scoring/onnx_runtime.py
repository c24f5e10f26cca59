"""Run an exported graph. This is how a CPU scores without the seconds that torch takes to load."""

import numpy as np

from mmsid.scoring.card import Card
from mmsid.telemetry import import_onnxruntime

CARD_KEY = "mmsid_card"


class OnnxRuntime:
    """Runs a graph on the calling thread, one image at a time. Several threads may call it."""

    batch = 1

    def __init__(self, graph: bytes) -> None:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.card = Card.from_json(self.session.get_modelmeta().custom_metadata_map[CARD_KEY])

    def start_thread(self) -> None:
        """A session needs nothing of its threads."""

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = [self.session.run(["logit", "evidence"], {"images": one[None]}) for one in images]
        logits, evidence = (np.concatenate(part) for part in zip(*parts, strict=True))
        return logits, evidence
