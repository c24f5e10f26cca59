"""Validation and test loops that score in true fp32, and go on past a wholly broken batch."""

from typing import Any

import torch
from mmengine import runner

from mmsid.registry import LOOPS


class _Scoring(runner.BaseLoop):
    stage: str

    def run(self) -> dict[str, Any]:
        # TF32 keeps 10 bits of each weight, so a GPU's scores would differ from a CPU's.
        allowed, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False
        try:
            return super().run()
        finally:
            torch.backends.cudnn.allow_tf32 = allowed

    def run_iter(self, idx: int, data_batch: dict[str, Any]) -> None:
        if data_batch["data_samples"]:
            super().run_iter(idx, data_batch)
            return
        batch = {"batch_idx": idx, "data_batch": data_batch}
        self.runner.call_hook(f"before_{self.stage}_iter", **batch)
        self.evaluator.process(data_samples=[], data_batch=data_batch)
        self.runner.call_hook(f"after_{self.stage}_iter", **batch, outputs=[])


@LOOPS.register_module()
class ValLoop(_Scoring, runner.ValLoop):
    """MMEngine's validation loop, for batches from ``mmsid.collate``."""

    stage = "val"


@LOOPS.register_module()
class TestLoop(_Scoring, runner.TestLoop):
    """MMEngine's test loop, for batches from ``mmsid.collate``."""

    stage = "test"
