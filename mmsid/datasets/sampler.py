"""Deal images to ranks, each with the seed of its augmentation."""

from collections.abc import Iterator, Sized
from typing import Any, Self

import numpy as np
from mmengine.dataset import DefaultSampler

from mmsid.errors import require
from mmsid.io.labels import FAKE, REAL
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


@DATA_SAMPLERS.register_module()
class BalancedSampler(DefaultSampler):
    """Shuffled epochs with as many reals as fakes, and seeds as :class:`SIDSampler` gives them.

    An epoch holds every item of the larger class once. Those of the smaller class repeat, as
    evenly as can be, and each repeat has a seed of its own.

    Args:
        dataset: Ours, or any whose ``get_data_info`` gives a ``gt_label`` of 0 or 1.
        seed: The same on every rank. The runner passes its own.
    """

    def __init__(self, dataset: Any, seed: int | None = None) -> None:
        super().__init__(dataset, shuffle=True, seed=seed)
        labels = getattr(dataset, "labels", None)
        if labels is None:
            labels = [dataset.get_data_info(index)["gt_label"] for index in range(len(dataset))]
        self._classes = [np.flatnonzero(np.equal(labels, label)) for label in (REAL, FAKE)]
        counts = [len(members) for members in self._classes]
        require(
            all(counts) and sum(counts) == len(labels),
            f"BalancedSampler needs reals (0) and fakes (1), and no other label. Of the "
            f"{len(labels):,} items, {counts[REAL]:,} are real and {counts[FAKE]:,} are fake.",
        )
        self._each = max(counts)
        self.num_samples = -(-2 * self._each // self.world_size)
        self.total_size = self.num_samples * self.world_size

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.seed, self.epoch])
        halves = [np.resize(rng.permutation(members), self._each) for members in self._classes]
        order = rng.permutation(np.concatenate(halves))
        seeds = rng.integers(2**32, size=len(order))
        places = np.arange(self.rank, self.total_size, self.world_size) % len(order)
        return (SeededIndex(int(order[place]), int(seeds[place])) for place in places)
