"""The dataset that deals a real and a fake together."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.logging import print_log

from mmsid.datasets.base import Items
from mmsid.datasets.dataset import SIDDataset
from mmsid.datasets.file_list import FileList, Group, Listing, pack
from mmsid.datasets.sampler import SeededIndex
from mmsid.errors import require
from mmsid.io.labels import FAKE, REAL
from mmsid.io.pairs import REALS, list_pairs, stored_name
from mmsid.registry import DATASETS

_ALIGNED = "aligned"
_NO_PAIRS = (
    "Training has no aligned fakes, so the model will lean on what the images show. "
    "`mmsid retrain` makes them; or run `mmsid synthesize` on the training reals and pass "
    "--cfg-options train_dataloader.dataset.pairs=DIR."
)


@DATASETS.register_module()
class PairedDataset(SIDDataset):
    """An item is two samples, a real and a fake, that meet the same draws in the pipeline.

    Each image of the split is dealt with a random one of the other class, and each real of
    ``pairs`` with one of its own fakes. A sample holds its partner's path as ``partner_path``.

    Args:
        pairs: A folder from ``mmsid synthesize``. With it, the split needs no fakes.
        pairs_of: The folder that ``pairs`` was made of. If it is given, only the pairs of this
            split's reals are used, so that one folder serves every fold.
        repeats: How often an epoch deals each real of ``pairs``.
        split: As in ``SIDDataset``, as is every other argument.
    """

    def __init__(
        self,
        pairs: str | os.PathLike[str] | None = None,
        pairs_of: str | os.PathLike[str] | None = None,
        repeats: int = 2,
        split: str = "train",
        **options: Any,
    ) -> None:
        require(
            isinstance(repeats, int) and repeats > 0,
            f"PairedDataset: repeats must be a positive whole number, not {repeats!r}.",
        )
        self.pairs, self.pairs_of, self.repeats = pairs, pairs_of, repeats
        super().__init__(split=split, **options)

    def _list(self) -> tuple[Items, Listing]:
        _, listing = super()._list()
        self._loose = [FileList(g for g in listing.groups if g.label == y) for y in (REAL, FAKE)]
        self._twins = self._list_twins()
        if not self._twins:
            print_log(_NO_PAIRS, logger="current", level=logging.WARNING)
            return FileList(listing.groups), listing
        aligned = Group("", pack(map(os.fsencode, self._twins)), REAL, _ALIGNED)
        loose = listing.groups if all(self._loose) else []
        return FileList([*loose, *[aligned] * self.repeats]), listing

    def _list_twins(self) -> dict[str, list[str]]:
        if not self.pairs:
            return {}
        folder = Path(self.pairs).expanduser()
        twins = dict(list_pairs(folder))
        if self.pairs_of is None:
            return twins
        root = os.path.expanduser(self.pairs_of)
        names = (os.path.relpath(real["img_path"], root) for real in self._loose[REAL])
        crops = (str(folder / REALS / stored_name(name)) for name in names)
        twins = {crop: twins[crop] for crop in crops if crop in twins}
        require(twins, f"{folder} holds no pair of the {self.split} split's reals in {root}.")
        return twins

    def _require_both_classes(self, labels: np.ndarray) -> None:
        if not self._twins:
            super()._require_both_classes(labels)

    @property
    def class_counts(self) -> tuple[int, int]:
        """The numbers of real and of fake files that can be dealt."""
        reals, fakes = map(len, self._loose) if all(self._loose) else (0, 0)
        return reals + len(self._twins), fakes + sum(map(len, self._twins.values()))

    def __getitem__(self, idx: int) -> list[Any]:
        seed = idx.seed if isinstance(idx, SeededIndex) else np.random.randint(2**31)
        own = self.get_data_info(int(idx))
        partners = self._partners(own)
        other = own | partners[int(np.random.default_rng(seed).integers(len(partners)))]
        samples = []
        for info, partner in ((own, other), (other, own)):
            np.random.seed(seed)  # No draw depends on the image, so both get the same ones.
            samples.append(self._load(info | {"partner_path": partner["img_path"]}))
        return samples

    def _partners(self, info: dict[str, Any]) -> Sequence[dict[str, Any]]:
        if twins := self._twins.get(info["img_path"]):
            return [{"img_path": twin, "gt_label": FAKE} for twin in twins]
        return self._loose[1 - info["gt_label"]]
