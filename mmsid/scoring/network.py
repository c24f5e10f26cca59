"""A detector as one function of a uint8 batch, for the torch runtime and for export."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mmsid.engine.hardware import has_bf16, without_tf32
from mmsid.errors import blame, require
from mmsid.ops.threads import take_one_core

_GPU_BATCH = 32


class Network(nn.Module):
    """Maps RGB uint8 NHWC to each image's logit, and to the map of logits whose mean it is.

    The head is linear, so the map is exact. It is 1x1 where the backbone gives a vector.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor, backbone: Callable | None = None) -> tuple[Tensor, Tensor]:
        with torch.autocast(images.device.type, enabled=False):
            preprocessor, x = self.model.data_preprocessor, images.permute(0, 3, 1, 2)
            x = preprocessor.feature((x.flip(1) if preprocessor.to_rgb else x).float() / 255)
        last = (backbone or self.model.extract_feat)(x)[-1]
        last = last.float() if last.ndim == 4 else last.float()[..., None, None]
        places = last.permute(0, 2, 3, 1)
        evidence = self.model.head.log_odds((places.flatten(0, 2),)).view(places.shape[:3])
        return evidence.mean((1, 2)), evidence


class TorchRuntime:
    """Runs a model on one device. Several threads may call it.

    Every pass has the same batch size, so that a score does not depend on its neighbours.
    """

    def __init__(self, model: Any, device: str, precision: str) -> None:
        with blame(f"Cannot use the device {device}"):
            self.device = torch.device(device)
            # Only the model's own `to` tells its preprocessor of the device.
            self.network = Network(model.to(self.device)).eval()
        self.bf16, self._threads = precision == "bf16", torch.get_num_threads()
        require(
            not self.bf16 or has_bf16(self.device.type),
            "This processor has no bfloat16. Leave out --precision bf16.",
        )
        on_cpu = self.device.type == "cpu"
        self.batch = 1 if on_cpu else _GPU_BATCH
        self._turn = threading.Semaphore(2**16 if on_cpu else 1)
        self._folded: Callable | None = None
        if hasattr(model.backbone, "folded") and not model.with_neck:
            with torch.no_grad(), self._autocast():
                folded = model.backbone.folded()
            self._folded = lambda x: (folded(x.contiguous(memory_format=torch.channels_last)),)

    def with_model(self, model: Any) -> "TorchRuntime":
        """A runtime like this one, for other weights."""
        return TorchRuntime(model, str(self.device), "bf16" if self.bf16 else "fp32")

    def start_thread(self) -> None:
        """Each of the caller's threads is one core's work."""
        take_one_core(self._threads)

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = [self._run(images[i : i + self.batch]) for i in range(0, len(images), self.batch)]
        logits, evidence = (np.concatenate(part) for part in zip(*parts, strict=True))
        return logits, evidence

    def _run(self, images: np.ndarray) -> list[np.ndarray]:
        pinned = self.device.type == "cuda"
        batch = torch.zeros(self.batch, *images.shape[1:], dtype=torch.uint8, pin_memory=pinned)
        batch.numpy()[: len(images)] = images
        with self._turn, torch.no_grad(), self._autocast(), without_tf32():
            outputs = self.network(batch.to(self.device, non_blocking=True), self._folded)
        return [output[: len(images)].cpu().numpy() for output in outputs]

    def _autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)
