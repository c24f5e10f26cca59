"""The registered metric: keeps a small row for each image, and measures them once at the end."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import torch
from mmengine.dist import all_gather_object, get_rank
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from mmsid.errors import require
from mmsid.evaluation.run import LEVELS
from mmsid.evaluation.summary import Reported, check_reported, summarize
from mmsid.io.labels import FAKE, label_named
from mmsid.io.predictions import Prediction
from mmsid.registry import METRICS

_LOGGED = [level + rate for level in LEVELS for rate in ("acc", "balanced_acc", "ap", "auc")]


@METRICS.register_module()
class SIDMetric(BaseMetric):
    """Accuracy, AP, AUC and operating points of images, frames and videos, by subset and pooled.

    :meth:`evaluate` returns ``acc``, ``balanced_acc``, ``ap`` and ``auc`` under ``all/`` and
    ``mean/``, where they are defined, and for videos the same with ``video_`` before them, as in
    ``all/video_auc``. It leaves the rows in ``predictions``, on every rank.

    Samples need ``gt_label`` and either ``pred_logit`` or a two-class ``pred_score``.
    ``img_path``, ``subset``, ``padded``, ``video`` and ``face`` are used where present.

    Args:
        reported: A paper's figures to show beside ours, as ``{NAME: dict(acc=96.2, ap=98.8)}``
            or ``dict(video_auc=99.3)``, for a subset, a benchmark or ``'mean'``.
        collect_device: Accepted as by every metric. Rows travel through the process group.
        prefix: Put before each returned name, with a slash.
    """

    default_prefix = ""

    def __init__(
        self,
        reported: Reported | None = None,
        collect_device: str = "cpu",
        prefix: str | None = None,
    ) -> None:
        super().__init__(collect_device, prefix)
        self.reported = check_reported(reported)
        self.predictions: list[Prediction] = []

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The last evaluation in full. It is made on first use, so validation never resamples."""
        absent = (self.dataset_meta or {}).get("absent", ())
        return summarize(self.predictions, absent, self.reported)

    @property
    def dataset_meta(self) -> dict[str, Any] | None:
        return self._dataset_meta

    @dataset_meta.setter
    def dataset_meta(self, meta: dict[str, Any] | None) -> None:
        # MMPretrain's CustomDataset numbers folders alphabetically, which puts fake first.
        classes = list((meta or {}).get("classes") or ())
        require(
            not classes or label_named(str(classes[0])) != FAKE,
            f"SIDMetric: label 0 must be real, but the dataset's classes are {classes}. "
            f"Set classes={classes[::-1]} in the dataset's config.",
        )
        self._dataset_meta = meta

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        """Keep a row for each sample, and those that the batch lists under ``broken``."""
        for sample in data_samples:
            number = sample.get("sample_idx", f"{get_rank()}.{len(self.results)}")
            row = Prediction(
                path=str(sample.get("img_path") or f"sample {number}"),
                label=int(sample["gt_label"]),
                subset=str(sample.get("subset") or ""),
                logit=_logit(sample),
                padded=bool(sample.get("padded")),
                video=str(sample.get("video") or ""),
                face=int(sample.get("face") or 0),
            )
            self.results.append(row.checked())
        if isinstance(data_batch, Mapping):
            self.results.extend(data_batch.get("broken", ()))

    def compute_metrics(self, results: list[Prediction]) -> dict[str, float]:
        """Measure every rank's rows, each image once and in an order that ranks do not change."""
        unique = {(row.subset, row.video, row.face, row.path, row.label): row for row in results}
        self.predictions = [unique[key] for key in sorted(unique)]
        self.__dict__.pop("summary", None)
        summary = summarize(self.predictions, quick=True)
        return {
            f"{group}/{rate}": summary[group][rate]
            for group in ("all", "mean")
            for rate in _LOGGED
            if summary[group].get(rate) is not None
        }

    def evaluate(self, size: int) -> dict[str, float]:
        """Gather and measure on every rank, so that all return, or raise, the same.

        The stock collector trims by position, which is wrong once ranks hold unequal numbers.
        """
        gathered = list(chain.from_iterable(all_gather_object(self.results)))
        self.results.clear()
        metrics = self.compute_metrics(gathered)
        if len(self.predictions) < size:
            print_log(
                f"SIDMetric saw {len(self.predictions)} distinct images of the dataset's {size}: "
                "the dataset lists some twice, or the loader drops some.",
                logger="current",
                level=logging.WARNING,
            )
        prefix = f"{self.prefix}/" if self.prefix else ""
        return {prefix + name: value for name, value in metrics.items()}


def _logit(sample: dict[str, Any]) -> float:
    if "pred_logit" in sample:
        return float(sample["pred_logit"])
    scores = torch.as_tensor(sample.get("pred_score", ())).cpu().double().flatten()
    require(
        len(scores) == 2,
        f"SIDMetric needs two scores an image, real then fake, not {len(scores)}. "
        "Use mmsid.SIDHead, or set num_classes=2 in the head's config.",
    )
    # A softmax that has rounded to 0 is a confident score, not a failure.
    real, fake = scores.clamp(min=torch.finfo(scores.dtype).tiny).log().tolist()
    return fake - real
