"""Run an exported graph. This is how a CPU scores without the seconds that torch takes to load."""

import numpy as np

from mmsid.scoring.card import Card
from mmsid.telemetry import import_onnxruntime

CARD_KEY = "mmsid_card"


class OnnxRuntime:
    """Runs a graph one image at a time, by default on the calling thread. Several may call it."""

    batch = 1

    def __init__(self, graph: bytes, threads: int = 1) -> None:
        self.graph, onnxruntime = graph, import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Between runs.
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.card = Card.from_json(self.session.get_modelmeta().custom_metadata_map[CARD_KEY])

    def start_thread(self) -> None:
        """A session needs nothing of its threads."""

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = [self.session.run(["logit", "evidence"], {"images": one[None]}) for one in images]
        logits, evidence = (np.concatenate(part) for part in zip(*parts, strict=True))
        return logits, evidence
