"""Name and count the images that training and validation could not read."""

from collections import Counter
from pathlib import Path
from typing import Any

from mmengine.dist import all_gather_object, is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmsid.errors import require, some
from mmsid.io.labels import CLASSES
from mmsid.io.predictions import Prediction, write_predictions
from mmsid.registry import HOOKS


@HOOKS.register_module()
class BrokenImagesHook(Hook):
    """Log each epoch's broken images, and list them in ``broken_train.csv`` or ``broken_val.csv``.

    Training stops when no image of a class can be read, before it saves a checkpoint.
    """

    def __init__(self) -> None:
        self._met: set[Prediction] = set()

    def _after_iter(
        self,
        runner: Runner,
        batch_idx: int,
        data_batch: Any = None,
        outputs: Any = None,
        mode: str = "train",
    ) -> None:
        if mode != "test":  # A test lists its own beside the metrics.
            self._met.update(data_batch.get("broken", ()))

    def after_train_epoch(self, runner: Runner) -> None:
        lost = Counter(row.label for row in self._report(runner, "train"))
        counts = getattr(runner.train_dataloader.dataset, "class_counts", ())
        for label, count in enumerate(counts):
            require(
                lost[label] < count, f"None of the {CLASSES[label]} training images can be read."
            )

    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        self._report(runner, "val")

    def _report(self, runner: Runner, split: str) -> list[Prediction]:
        rows = sorted(set().union(*all_gather_object(self._met)), key=lambda row: row.path)
        self._met = set()
        if rows and is_main_process():
            listing = Path(runner.work_dir, f"broken_{split}.csv")
            write_predictions(listing, rows, model="")
            names = some([f"{row.path!r} ({row.error})" for row in rows])
            runner.logger.warning(
                f"Broken images left out of {split}: {len(rows)}, listed in {listing}: {names}."
            )
        return rows
