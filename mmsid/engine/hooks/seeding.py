"""Make PyTorch's draws in an epoch independent of the epochs before it."""

from typing import Any

import numpy as np
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmsid.registry import HOOKS


@HOOKS.register_module()
class EpochSeedHook(Hook):
    """Seed masks and dropout from the run's seed, the epoch and the rank, to resume exactly.

    It acts at the epoch's first batch, since the loader draws a number when it starts workers.
    """

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if batch_idx == 0:
            seeds = np.random.SeedSequence([runner.seed, runner.epoch, runner.rank])
            torch.manual_seed(int(seeds.generate_state(1)[0]))
