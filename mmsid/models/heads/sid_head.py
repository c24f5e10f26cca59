"""A real-or-fake head with one or two logits."""

from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpretrain.structures import DataSample
from torch import Tensor, nn

from mmsid.errors import require
from mmsid.io.predictions import is_fake
from mmsid.registry import MODELS


@MODELS.register_module()
class SIDHead(BaseModule):
    """Average pooling and a linear layer, which stay in fp32 under autocast.

    Two logits with cross entropy and one logit with binary cross entropy are the same model of
    the log-odds that an image is fake, so one loss and one prediction serve both.

    Args:
        in_channels: Channels of the backbone's last output, a map or a vector.
        num_logits: 2 as in SAFE, or 1 as in NPR.
        label_smoothing: The share of each target that is spread evenly over both classes.
    """

    def __init__(
        self,
        in_channels: int = 512,
        num_logits: int = 2,
        label_smoothing: float = 0.0,
        init_cfg: Any = None,
    ) -> None:
        super().__init__(init_cfg)
        require(num_logits in (1, 2), f"SIDHead: num_logits must be 1 or 2, not {num_logits}.")
        require(
            0 <= label_smoothing < 1,
            f"SIDHead: label_smoothing must be from 0 to under 1, not {label_smoothing}.",
        )
        self.label_smoothing = label_smoothing
        self.fc = nn.Linear(in_channels, num_logits)

    def pre_logits(self, feats: tuple[Tensor, ...]) -> Tensor:
        """The pooled features."""
        last = feats[-1]
        dtype = self.fc.weight.dtype
        return last.mean((2, 3), dtype=dtype) if last.ndim == 4 else last.to(dtype)

    def forward(self, feats: tuple[Tensor, ...]) -> Tensor:
        """The logits, of shape (N, ``num_logits``)."""
        with torch.autocast(feats[-1].device.type, enabled=False):
            return self.fc(self.pre_logits(feats))

    def log_odds(self, feats: tuple[Tensor, ...]) -> Tensor:
        """The log-odds that each image is fake, of shape (N,)."""
        logits = self(feats)
        return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]

    def loss(self, feats: tuple[Tensor, ...], data_samples: list[DataSample]) -> dict[str, Tensor]:
        """The mean loss. It is 0 for a batch whose every image was broken."""
        log_odds = self.log_odds(feats)
        labels = [int(sample.gt_label) for sample in data_samples]
        others = sorted(set(labels) - {0, 1})
        require(not others, f"SIDHead: a label is 0 (real) or 1 (fake), not {others}.")
        targets = torch.tensor(labels) * (1 - self.label_smoothing) + self.label_smoothing / 2
        targets = targets.to(log_odds, non_blocking=True)
        total = F.binary_cross_entropy_with_logits(log_odds, targets, reduction="sum")
        return {"loss": total / max(len(labels), 1)}

    def predict(
        self, feats: tuple[Tensor, ...], data_samples: list[DataSample] | None = None
    ) -> list[DataSample]:
        """Set each sample's ``pred_logit``, ``pred_score`` (real, fake) and ``pred_label``."""
        log_odds = self.log_odds(feats).detach().cpu()
        scores = torch.stack((-log_odds, log_odds), 1).sigmoid()
        samples = data_samples or [DataSample() for _ in log_odds]
        for sample, logit, score in zip(samples, log_odds.tolist(), scores, strict=True):
            sample.set_pred_score(score).set_pred_label(int(is_fake(logit)))
            sample.set_field(logit, "pred_logit")
        return samples
