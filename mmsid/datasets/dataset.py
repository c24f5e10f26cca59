"""The dataset of real and generated images."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset, force_full_init
from mmengine.logging import print_log

from mmsid.datasets.benchmarks import Benchmarks
from mmsid.datasets.file_list import FileList, Listing
from mmsid.datasets.listing import list_images
from mmsid.datasets.sampler import SeededIndex
from mmsid.errors import ImageError, InputError, require
from mmsid.io.labels import CLASSES, FAKE, REAL
from mmsid.io.predictions import Prediction
from mmsid.registry import DATASETS


@DATASETS.register_module()
class SIDDataset(BaseDataset):
    """Real (0) and fake (1) images, from folders as they unpack or from a CSV manifest.

    A sample starts with ``img_path``, ``gt_label``, ``subset`` and ``sample_idx``.
    ``metainfo['absent']`` names the benchmarks and subsets that were asked for and not found.

    Args:
        data_root: A folder, or a ``.csv`` manifest.
        ann_file: A manifest. It and its paths are relative to ``data_root``, if that is given.
        split: ``'train'``, ``'val'`` or ``'test'``.
        benchmarks: For each benchmark folder under ``data_root``, the subsets to read, or None
            for all. They are then named ``BENCHMARK/SUBSET``, as they are spelt here.
        skip_broken: Whether an unreadable image gives a ``Prediction`` that holds the reason,
            for ``mmsid.collate`` to set aside. Otherwise it raises. It is never replaced.
        pipeline: The transforms.
        indices: The images to keep, or their number: these are spread evenly over both classes.
        test_mode: Whether the images are only scored. A test split may then have one class.
        metainfo: More metainfo, as in MMEngine.
        lazy_init: Whether to list the files on first use.
    """

    METAINFO: dict[str, Any] = {"classes": CLASSES}  # noqa: RUF012
    data_list: Any
    _fully_initialized: bool

    def __init__(
        self,
        data_root: str | os.PathLike[str] = "",
        ann_file: str | os.PathLike[str] = "",
        split: str = "test",
        benchmarks: Benchmarks | None = None,
        skip_broken: bool = False,
        pipeline: Sequence[dict[str, Any] | Callable[..., Any]] = (),
        indices: int | Sequence[int] | None = None,
        test_mode: bool = False,
        metainfo: dict[str, Any] | None = None,
        lazy_init: bool = False,
    ) -> None:
        self.split = split
        self.benchmarks = benchmarks
        self.skip_broken = skip_broken
        self._sources = (os.fspath(data_root or ""), os.fspath(ann_file or ""))
        super().__init__(
            data_root=self._sources[0],
            ann_file=self._sources[1],
            metainfo=metainfo,
            indices=indices,
            serialize_data=False,
            pipeline=list(pipeline),
            test_mode=test_mode,
            lazy_init=lazy_init,
        )

    def full_init(self) -> None:
        """List the files, check that they will do, and log their counts."""
        if self._fully_initialized:
            return
        listing = list_images(*self._sources, self.split, self.benchmarks)
        self._metainfo["absent"] = listing.absent
        files = FileList(listing.groups)
        for warning in listing.warnings:
            print_log(warning, logger="current", level=logging.WARNING)
        if self.split != "test" or not self.test_mode:
            self._require_both_classes(files)
        self.data_list = files if self._indices is None else _keep(files, self._indices)
        self._fully_initialized = True
        print_log(self._summary(listing), logger="current")

    @property
    @force_full_init
    def class_counts(self) -> tuple[int, int]:
        """The numbers of real and of fake images."""
        files = self.data_list
        labels = files.labels if isinstance(files, FileList) else [f["gt_label"] for f in files]
        fakes = int(np.count_nonzero(labels))
        return len(files) - fakes, fakes

    def get_cat_ids(self, idx: int) -> list[int]:
        """The image's label, as ``ClassBalancedDataset`` asks for it."""
        return [self.get_data_info(idx)["gt_label"]]

    def __getitem__(self, idx: int) -> Any:
        info = self.get_data_info(int(idx))
        path, label, subset = info["img_path"], info["gt_label"], info["subset"]
        if isinstance(idx, SeededIndex):
            np.random.seed(idx.seed)
        try:
            sample = self.pipeline(info)
        except ImageError as error:
            if not self.skip_broken:
                raise
            return Prediction(path, label, subset, error=error.reason or str(error))
        if sample is None:
            raise InputError(f"A transform dropped {path}, and no image may take its place.")
        if "data_samples" in sample:
            sample["data_samples"].set_field(subset, "subset", field_type="metainfo")
        return sample

    def _require_both_classes(self, files: FileList) -> None:
        labels = files.labels
        for label in (REAL, FAKE):
            require(
                label in labels,
                f"The {self.split} split of {self._source} has no {CLASSES[label]} images, and "
                "needs both classes. Only a test split with test_mode=True may have one.",
            )

    @property
    def _source(self) -> str:
        return self.ann_file or self.data_root

    def _summary(self, listing: Listing) -> str:
        reals, fakes = self.class_counts
        text = f"{self._source}, {self.split} split: {reals:,} real and {fakes:,} fake images"
        if listing.other_files:
            text += f"; files of other kinds passed over: {listing.other_files:,}"
        if listing.absent:
            text += f"; absent: {', '.join(listing.absent)}"
        return text


def _keep(files: FileList, indices: int | Sequence[int]) -> Sequence[dict[str, Any]]:
    if isinstance(indices, int):
        require(indices > 0, f"indices must be a positive number or a list, not {indices}.")
        if indices >= len(files):
            return files
        by_label = np.argsort(files.labels, kind="stable")
        places = np.linspace(0, len(files) - 1, indices).round().astype(int)
        indices = sorted(by_label[places].tolist())
    require(
        len(indices) and all(-len(files) <= index < len(files) for index in indices),
        f"indices must name some of the {len(files):,} images, counting from 0.",
    )
    return [files[index] for index in indices]
