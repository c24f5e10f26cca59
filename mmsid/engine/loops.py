"""Validation and test loops that score in true fp32, and go on past a wholly broken batch."""

from typing import Any

from mmengine import runner

from mmsid.engine.hardware import without_tf32
from mmsid.registry import LOOPS


class _Scoring(runner.BaseLoop):
    stage: str

    def run(self) -> dict[str, Any]:
        with without_tf32():
            return super().run()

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
