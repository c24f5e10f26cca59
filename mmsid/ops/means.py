"""Running means of images and of what is measured on them."""

from collections.abc import Iterable
from typing import Self

import numpy as np


class Means:
    """The means of arrays by their names, in memory that does not grow with ``count``."""

    def __init__(self) -> None:
        self.count = 0
        self._sums: dict[str, np.ndarray] = {}

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        """The means of all that went into ``parts``."""
        whole = cls()
        for part in parts:
            whole._add(part._sums, part.count)
        return whole

    def add(self, **arrays: np.ndarray) -> None:
        """Count one more sample, which has the names and shapes of the others."""
        self._add(arrays, 1)

    def _add(self, sums: dict[str, np.ndarray], count: int) -> None:
        for name, array in sums.items():
            self._sums[name] = np.add(self._sums.get(name, 0), array, dtype=np.float64)
        self.count += count

    def __getitem__(self, name: str) -> np.ndarray:
        return self._sums[name] / self.count
