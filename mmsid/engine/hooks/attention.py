"""Store the reference attention map in each checkpoint."""

from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from torch import nn

from mmsid.engine import attention
from mmsid.engine.references import BATCH_SIZE, STEPS, Reference, draw_references
from mmsid.errors import require
from mmsid.registry import HOOKS


@HOOKS.register_module()
class ReferenceAttentionHook(Hook):
    """Store the saved weights' mean Grad-CAM on training frames, for FAC's ``paper`` mode.

    Training's weights, statistics and generators are left as they were, and no image is stored.

    Args:
        layer: Where Grad-CAM looks.
        steps: How many batches of training frames the mean is over.
        batch_size: The frames in each, half of them real.
        chunk_size: How many frames go through the network at a time.
    """

    def __init__(
        self,
        layer: str = attention.LAYER,
        steps: int = STEPS,
        batch_size: int = BATCH_SIZE,
        chunk_size: int = attention.CHUNK_SIZE,
    ) -> None:
        counts = (("steps", steps, 1), ("batch_size", batch_size, 2), ("chunk_size", chunk_size, 1))
        for name, value, least in counts:
            require(
                isinstance(value, int) and value >= least,
                f"{type(self).__name__}: {name} must be a whole number from {least} up, "
                f"not {value!r}.",
            )
        self.layer, self.steps = layer, steps
        self.batch_size, self.chunk_size = batch_size, chunk_size
        self._references: list[Reference] = []

    def before_train(self, runner: Runner) -> None:
        attention.find_layer(self._model(runner), self.layer)  # Now, and not after an epoch.

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if self.layer in attention.stored_attention(checkpoint):  # By another of these hooks.
            return
        if not self._references:
            self._draw(runner, runner.train_dataloader.dataset)
        frames = torch.cat([batch.frames for batch in self._references])
        model = self._model(runner)
        mean_map = attention.reference_attention(model, frames, self.layer, self.chunk_size)
        if mean_map.isfinite().all():  # Weights that diverged have no map.
            attention.store_attention(checkpoint, self.layer, mean_map)

    def _draw(self, runner: Runner, dataset: Any) -> None:
        # The runner's own seed may be random, or differ between ranks.
        seed = (runner.cfg.get("randomness") or {}).get("seed") or 0
        self._references = draw_references(dataset, seed, self.steps, self.batch_size)

    @staticmethod
    def _model(runner: Runner) -> nn.Module:
        return runner.model.module if is_model_wrapper(runner.model) else runner.model
