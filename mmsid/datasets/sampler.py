"""Deal images to ranks, each with the seed of its augmentation."""

from collections.abc import Iterator, Sized
from typing import Self

import numpy as np
from mmengine.dataset import DefaultSampler

from mmsid.registry import DATA_SAMPLERS


class SeededIndex(int):
    """An index that takes a seed along to whichever worker loads the image."""

    seed: int

    def __new__(cls, index: int, seed: int = 0) -> Self:
        self = super().__new__(cls, index)
        self.seed = seed
        return self


@DATA_SAMPLERS.register_module()
class SIDSampler(DefaultSampler):
    """MMEngine's ``DefaultSampler``, with a seed for each image in each epoch.

    Augmentation then depends on the seed, the epoch and the image alone: not on the number of
    workers or ranks, on whether workers persist, or on where a run resumed.

    Args:
        dataset: The images to deal.
        shuffle: Whether each epoch has an order of its own.
        seed: The same on every rank. The runner passes its own.
        round_up: Whether to repeat images until all ranks have as many. By default only when
            shuffling, so that a test scores each image once, even if a rank gets none.
    """

    def __init__(
        self,
        dataset: Sized,
        shuffle: bool = True,
        seed: int | None = None,
        round_up: bool | None = None,
    ) -> None:
        super().__init__(dataset, shuffle, seed, shuffle if round_up is None else round_up)

    def __iter__(self) -> Iterator[int]:
        seeds = np.random.SeedSequence([self.seed, self.epoch]).generate_state(len(self.dataset))
        return (SeededIndex(index, int(seeds[index])) for index in super().__iter__())
