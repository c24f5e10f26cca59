"""The dataset of real and generated images."""

import os
from collections.abc import Sequence
from typing import Any

from mmsid.datasets.base import Items, LabelledDataset, Pipeline
from mmsid.datasets.benchmarks import Benchmarks
from mmsid.datasets.file_list import FileList, Listing
from mmsid.datasets.listing import list_images
from mmsid.registry import DATASETS


@DATASETS.register_module()
class SIDDataset(LabelledDataset):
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

    def __init__(
        self,
        data_root: str | os.PathLike[str] = "",
        ann_file: str | os.PathLike[str] = "",
        split: str = "test",
        benchmarks: Benchmarks | None = None,
        skip_broken: bool = False,
        pipeline: Pipeline = (),
        indices: int | Sequence[int] | None = None,
        test_mode: bool = False,
        metainfo: dict[str, Any] | None = None,
        lazy_init: bool = False,
    ) -> None:
        super().__init__(
            data_root,
            ann_file,
            split,
            benchmarks,
            skip_broken,
            pipeline,
            indices=indices,
            test_mode=test_mode,
            metainfo=metainfo,
            lazy_init=lazy_init,
        )

    def _list(self) -> tuple[Items, Listing]:
        listing = list_images(*self._sources, self.split, self.benchmarks)
        return FileList(listing.groups), listing
