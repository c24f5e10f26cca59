"""What a face detector is, and what it finds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np


class Detection(NamedTuple):
    """A face in an image, in that image's pixels.

    Attributes:
        box: Left, top, right and bottom.
        points: Five (x, y) rows: the eyes, the nose's tip and the mouth's corners, each pair
            from the image's left.
        score: The confidence, from 0 to 1.
    """

    box: np.ndarray
    points: np.ndarray
    score: float

    @property
    def centre(self) -> np.ndarray:
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def side(self) -> float:
        """The side of a square as large as the box."""
        return float(np.sqrt(np.maximum(self.box[2:] - self.box[:2], 1).prod()))

    def distance(self, other: "Detection") -> float:
        """How far apart the two centres are, in sides of the larger face."""
        return float(np.linalg.norm(self.centre - other.centre)) / max(self.side, other.side)


# It takes an upright RGB, HWC, uint8 image. One thread at a time calls it.
Detector = Callable[[np.ndarray], Sequence[Detection]]
