"""What the datasets of images and of videos share: labels, counts, and broken files."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset, force_full_init
from mmengine.logging import print_log

from mmsid.datasets.benchmarks import Benchmarks
from mmsid.datasets.file_list import FileList, Listing, spread
from mmsid.datasets.names import SPLITS
from mmsid.datasets.sampler import SeededIndex
from mmsid.errors import ImageError, InputError, require
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.io.predictions import Prediction

Items = Sequence[dict[str, Any]]
Pipeline = Sequence[dict[str, Any] | Callable[..., Any]]

# What a prediction row needs to say where its image belongs. PackInputs would drop them.
_PLACE = ("subset", "video", "face")


class LabelledDataset(BaseDataset):
    """Real (0) and fake (1) items of one split. A subclass lists them in :meth:`_list`."""

    METAINFO: dict[str, Any] = {"classes": CLASSES}  # noqa: RUF012
    data_list: Any
    _fully_initialized: bool
    _noun = "images"

    def __init__(
        self,
        data_root: str | os.PathLike[str],
        ann_file: str | os.PathLike[str],
        split: str,
        benchmarks: Benchmarks | None,
        skip_broken: bool,
        pipeline: Pipeline,
        **options: Any,
    ) -> None:
        require(split in SPLITS, f"split must be train, val or test, not {split!r}.")
        self.split = split
        self.benchmarks = benchmarks
        self.skip_broken = skip_broken
        self._sources = (os.fspath(data_root or ""), os.fspath(ann_file or ""))
        super().__init__(
            data_root=self._sources[0],
            ann_file=self._sources[1],
            serialize_data=False,
            pipeline=list(pipeline),
            **options,
        )

    def _list(self) -> tuple[Items, Listing]:
        """Return the items, and what the search for them found."""
        raise NotImplementedError

    def full_init(self) -> None:
        """List the files, check that they will do, and log their counts."""
        if self._fully_initialized:
            return
        items, listing = self._list()
        self._metainfo["absent"] = listing.absent
        for warning in listing.warnings:
            print_log(warning, logger="current", level=logging.WARNING)
        if self.split != "test" or not self.test_mode:
            self._require_both_classes(_labels(items))
        self.data_list = items if self._indices is None else self._keep(items, self._indices)
        self._fully_initialized = True
        print_log(self._summary(listing), logger="current")

    @property
    @force_full_init
    def labels(self) -> np.ndarray:
        """Every item's label."""
        return _labels(self.data_list)

    @property
    def class_counts(self) -> tuple[int, int]:
        """The numbers of real and of fake items."""
        fakes = int(np.count_nonzero(self.labels))
        return len(self) - fakes, fakes

    def get_cat_ids(self, idx: int) -> list[int]:
        """The item's label, as ``ClassBalancedDataset`` asks for it."""
        return [self.get_data_info(idx)["gt_label"]]

    def __getitem__(self, idx: int) -> Any:
        if isinstance(idx, SeededIndex):
            np.random.seed(idx.seed)
        return self._load(self.get_data_info(int(idx)))

    def _load(self, info: dict[str, Any]) -> Any:
        """Put one image through the pipeline."""
        try:
            sample = self.pipeline(dict(info))
        except ImageError as error:
            return self._broken(info, error)
        if sample is None:
            path = info["img_path"]
            raise InputError(f"A transform dropped {path}, and no image may take its place.")
        if "data_samples" in sample:
            for key in info.keys() & _PLACE:
                sample["data_samples"].set_field(info[key], key, field_type="metainfo")
        return sample

    def _broken(self, info: dict[str, Any], error: ImageError) -> Prediction:
        if not self.skip_broken:
            raise error
        place = {key: info[key] for key in _PLACE if key in info}
        return Prediction(info["img_path"], info["gt_label"], error=error.reason, **place)

    def _require_both_classes(self, labels: np.ndarray) -> None:
        for label in (REAL, FAKE):
            require(
                label in labels,
                f"The {self.split} split of {self._source} has no {CLASSES[label]} {self._noun}, "
                "and needs both classes. Only a test split with test_mode=True may have one.",
            )

    @property
    def _source(self) -> str:
        return self.ann_file or self.data_root

    def _summary(self, listing: Listing) -> str:
        reals, fakes = self.class_counts
        text = f"{self._source}, {self.split} split: {reals:,} real and {fakes:,} fake {self._noun}"
        if listing.other_files:
            text += f"; files of other kinds passed over: {listing.other_files:,}"
        if listing.absent:
            text += f"; absent: {', '.join(listing.absent)}"
        return text

    def _keep(self, items: Items, indices: int | Sequence[int]) -> Items:
        if isinstance(indices, int):
            require(indices > 0, f"indices must be a positive number or a list, not {indices}.")
            if indices >= len(items):
                return items
            by_label = np.argsort(_labels(items), kind="stable")
            indices = sorted(by_label[spread(len(items), indices)].tolist())
        require(
            len(indices) and all(-len(items) <= index < len(items) for index in indices),
            f"indices must name some of the {len(items):,} {self._noun}, counting from 0.",
        )
        return [items[index] for index in indices]


def _labels(items: Items) -> np.ndarray:
    if isinstance(items, FileList):
        return items.labels
    return np.array([item["gt_label"] for item in items], dtype=np.uint8)
