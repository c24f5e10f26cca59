"""Write a checkpoint whose head gives calibrated logits, and whose meta holds the thresholds."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config
from torch import Tensor

from mmsid import __version__
from mmsid.engine import borrowing, plain_data
from mmsid.engine.attention import store_attention, stored_attention
from mmsid.engine.checkpoint import Checkpoint, describe, stored_temperature
from mmsid.evaluation.calibration import Fit
from mmsid.io.labels import CLASSES
from mmsid.models.backbones.pretrained import REVISIONS
from mmsid.scoring.card import Thresholds
from mmsid.scoring.restore import config_of, restore


def record(
    found: Fit, reals: np.ndarray, fakes: np.ndarray, fpr: float, miss: float, confidence: float
) -> dict[str, Any]:
    """What a checkpoint stores of a fit to the logits of these images. ``fakes`` may be empty."""
    thresholds = Thresholds(found.fake_above, found.real_up_to)
    return {
        **thresholds._asdict(),
        "temperature": found.temperature,
        "fpr": fpr,
        "miss": miss if len(fakes) else None,
        "confidence": confidence,
        "unit": "images",
        "adaptation": None,
        "verdicts": {
            name: thresholds.tally(logits / found.temperature)
            for name, logits in zip(CLASSES, (reals, fakes), strict=True)
            if len(logits)
        },
        "mmsid": __version__,
    }


class Original:
    """A checkpoint that is about to be calibrated. One of the authors' gains our meta.

    Attributes:
        temperature: What an earlier calibration has divided its head by.
    """

    def __init__(self, path: Path) -> None:
        self._checkpoint = checkpoint = Checkpoint.read(path)
        self._model = model = restore(path).model
        meta = checkpoint.meta or describe(model, Config(config_of(checkpoint)))
        self._meta = {name: value for name, value in meta.items() if name != "borrows"}
        self.temperature = stored_temperature(checkpoint.content) or 1.0

    def save(self, calibration: Mapping[str, Any], out: Path) -> None:
        """Leave out the optimiser, so that no training resumes from the file."""
        weights = self._weights(calibration)
        content = {"meta": {**self._meta, "calibration": dict(calibration)}, "state_dict": weights}
        for layer, mean_map in stored_attention(self._checkpoint.content).items():
            store_attention(content, layer, mean_map)  # It is scaled to [0, 1], so it still holds.
        plain_data.save(content, out)

    def save_small(self, calibration: Mapping[str, Any], out: Path) -> None:
        """Write a file to share: no path of this machine, and no weight that the hub can lend."""
        config, meta = config_of(self._checkpoint), dict(self._meta)
        weights = self._weights(calibration)
        source = config["model"]["backbone"].pop("pretrained", "")
        if source in REVISIONS:
            weights, meta["borrows"] = borrowing.leave_out(self._model, weights, source)
        dataset = {key: config["test_dataloader"]["dataset"][key] for key in ("type", "pipeline")}
        meta["config"] = json.dumps(
            {"model": config["model"], "test_dataloader": {"dataset": dataset}}
        )
        meta["calibration"] = dict(calibration)
        plain_data.save({"meta": meta, "state_dict": weights}, out)

    def _weights(self, calibration: Mapping[str, Any]) -> dict[str, Tensor]:
        weights = dict(self._model.state_dict())
        factor = self.temperature / calibration["temperature"]
        for name in ("head.fc.weight", "head.fc.bias"):
            weights[name] = (weights[name].double() * factor).float()
        return weights
