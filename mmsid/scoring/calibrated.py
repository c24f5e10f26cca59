"""Write a checkpoint whose head gives calibrated logits, and whose meta holds the thresholds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmsid.engine import plain_data
from mmsid.engine.attention import store_attention, stored_attention
from mmsid.engine.checkpoint import Checkpoint, describe, stored_temperature
from mmsid.scoring.restore import config_of, restore


class Original:
    """A checkpoint that is about to be calibrated. One of the authors' gains our meta.

    Attributes:
        temperature: What an earlier calibration has divided its head by.
    """

    def __init__(self, path: Path) -> None:
        self._checkpoint = checkpoint = Checkpoint.read(path)
        self._meta = checkpoint.meta or describe(restore(path).model, Config(config_of(checkpoint)))
        self.temperature = stored_temperature(checkpoint.content) or 1.0

    def save(self, calibration: Mapping[str, Any], out: Path) -> None:
        """Leave out the optimiser, so that no training resumes from the file."""
        weights, factor = dict(self._checkpoint.weights), self.temperature
        factor /= calibration["temperature"]
        for name in ("head.fc.weight", "head.fc.bias"):
            weights[name] = (weights[name].double() * factor).float()
        content = {"meta": {**self._meta, "calibration": dict(calibration)}, "state_dict": weights}
        for layer, mean_map in stored_attention(self._checkpoint.content).items():
            store_attention(content, layer, mean_map)  # It is scaled to [0, 1], so it still holds.
        plain_data.save(content, out)
