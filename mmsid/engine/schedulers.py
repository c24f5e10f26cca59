"""SAFE's learning-rate schedule."""

import math
from typing import Any

from mmengine.optim import _ParamScheduler

from mmsid.errors import require
from mmsid.registry import PARAM_SCHEDULERS


@PARAM_SCHEDULERS.register_module()
class WarmupCosineLR(_ParamScheduler):
    """A linear warm-up from 0, then half a cosine, both by iteration.

    It ends with the run, so ``train_cfg.max_epochs`` alone makes a run shorter or longer.

    Args:
        end: The number of epochs, which the runner supplies.
        epoch_length: The iterations in an epoch, which the runner supplies.
        warmup_epochs: The length of the warm-up.
        eta_min: The last rate.
    """

    def __init__(
        self,
        optimizer: Any,
        end: int,
        epoch_length: int,
        warmup_epochs: float = 1,
        eta_min: float = 0.0,
    ) -> None:
        require(warmup_epochs >= 0, "WarmupCosineLR: warmup_epochs must not be negative.")
        self.warmup, self.eta_min = warmup_epochs * epoch_length, eta_min
        super().__init__(optimizer, "lr", end=end * epoch_length, by_epoch=False)

    @classmethod
    def build_iter_from_epoch(cls, **kwargs: Any) -> "WarmupCosineLR":
        """MMEngine supplies ``epoch_length`` only to a config with ``convert_to_iter_based``."""
        return cls(**kwargs)

    def _get_value(self) -> list[float]:
        if self.last_step < self.warmup:
            return [peak * self.last_step / self.warmup for peak in self.base_values]
        progress = (self.last_step - self.warmup) / (self.end - self.warmup)
        share = (1 + math.cos(math.pi * progress)) / 2
        return [self.eta_min + (peak - self.eta_min) * share for peak in self.base_values]
