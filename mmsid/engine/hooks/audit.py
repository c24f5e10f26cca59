"""Say at the start of training whether format and size alone would do the model's job."""

from functools import partial
from typing import Any

import numpy as np
from mmengine.dataset import ClassBalancedDataset, RepeatDataset
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmsid.cores import cores_per_rank
from mmsid.datasets.dataset import SIDDataset
from mmsid.datasets.file_list import FileList
from mmsid.datasets.transforms import CenterCrop, RandomCrop
from mmsid.engine.workers import in_a_worker
from mmsid.errors import require
from mmsid.evaluation.audit.findings import remedies, verdict
from mmsid.evaluation.audit.properties import DEFAULT_CROP, Crop, properties
from mmsid.evaluation.audit.scan import scan, was_read
from mmsid.evaluation.audit.shortcuts import compare_classes, draw
from mmsid.registry import HOOKS


@HOOKS.register_module()
class AuditHook(Hook):
    """Log the verdict of ``mmsid audit`` on a sample of the training images.

    It draws from no generator of the run, never stops training, and passes over any dataset
    but ``SIDDataset``.

    Args:
        per_class: The most images to read of each class. 0 turns the audit off.
        seconds: How long to go on reading. Large images or a slow disk make the sample smaller.
    """

    def __init__(self, per_class: int = 200, seconds: float = 1.0) -> None:
        require(
            isinstance(per_class, int) and per_class >= 0 and seconds > 0,
            f"AuditHook needs per_class >= 0 and seconds > 0, not {per_class} and {seconds}.",
        )
        self.per_class = per_class
        self.seconds = seconds

    @master_only
    def before_train(self, runner: Runner) -> None:
        dataset = runner.train_dataloader.dataset
        while isinstance(dataset, RepeatDataset | ClassBalancedDataset):
            dataset = dataset.dataset
        # A subclass may list something other than images.
        if type(dataset) is not SIDDataset or not self.per_class:
            return
        try:
            self._audit(dataset, runner.logger)
        except Exception as error:
            runner.logger.warning(f"The audit failed, and training goes on: {error!r}")

    def _audit(self, dataset: SIDDataset, logger: Any) -> None:
        files = dataset.data_list
        labels = files.labels if isinstance(files, FileList) else [f["gt_label"] for f in files]
        sample = [files[place] for place in draw(np.asarray(labels), self.per_class)]
        records = in_a_worker(partial(scan, sample, cores_per_rank(), seconds=self.seconds)).records
        records = records[was_read(records)]
        measured = properties(_crop(dataset))
        entry = compare_classes(records, measured)
        line = verdict(f"a sample of {len(records):,} training images", entry)
        if entry["shortcut"]:
            advice = " ".join(remedies(entry, measured))
            logger.warning(f"{line} {advice} Run `mmsid audit` on the data for the details.")
        else:
            logger.info(line)


def _crop(dataset: SIDDataset) -> Crop:
    steps = dataset.pipeline.transforms
    sizes = (step.size for step in steps if isinstance(step, RandomCrop | CenterCrop))
    return next(sizes, (DEFAULT_CROP, DEFAULT_CROP))
