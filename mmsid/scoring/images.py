"""Score whole images."""

import os
from collections.abc import Sequence

import numpy as np

from mmsid.errors import ImageError
from mmsid.io.images import Decoded, ImageInfo, Source, decode
from mmsid.io.inputs import is_video
from mmsid.ops.crop import grid_of_crops
from mmsid.scoring.card import Card
from mmsid.scoring.loading import Runtime
from mmsid.scoring.outcome import Outcome

_NOT_FOR_VIDEOS = (
    "a video needs a face model, and this one is for images. Train one with "
    "`mmsid train acmf_selfblend`, or pass yours with --model"
)


class ImageScorer:
    """Takes the model's test pipeline, or the mean logit of up to ``grid`` by ``grid`` crops."""

    def __init__(self, card: Card, runtime: Runtime, grid: int = 1) -> None:
        self.card, self.runtime, self.grid = card, runtime, grid

    def __call__(self, sources: Sequence[Source]) -> list[Outcome]:
        outcomes, ready = [Outcome()] * len(sources), {}
        for index, source in enumerate(sources):
            try:
                ready[index] = self._crops(source)
            except ImageError as error:
                outcomes[index] = Outcome(error=error.reason)
        if not ready:
            return outcomes
        logits, maps = self.runtime(
            np.stack([c for grid, _, _ in ready.values() for row in grid for c in row])
        )
        start = 0
        for index, (grid, padded, info) in ready.items():
            own = slice(start, start := start + grid.shape[0] * grid.shape[1])
            details = {"padded": int(padded), "crops": own.stop - own.start}
            evidence = _mosaic(maps[own].reshape(*grid.shape[:2], *maps.shape[1:]))
            logit = float(logits[own].mean(dtype=np.float64))
            outcomes[index] = Outcome(logit, "", info, details, _mosaic(grid), evidence)
        return outcomes

    def decode(self, source: Source) -> Decoded:
        centred = self.card.only_crops and self.grid == 1
        return decode(source, middle=self.card.size if centred else None)

    def _crops(self, source: Source) -> tuple[np.ndarray, bool, ImageInfo]:
        if isinstance(source, str | os.PathLike) and is_video(source):
            raise ImageError(_NOT_FOR_VIDEOS)
        img, info = self.decode(source)
        crop, padded = self.card.prepare(img)
        if self.grid == 1:
            return crop[None, None], padded, info
        return (
            grid_of_crops(img, self.card.size, self.grid, self.card.steps[0].padding),
            padded,
            info,
        )


def _mosaic(grid: np.ndarray) -> np.ndarray:
    rows, _, height = grid.shape[:3]
    return grid.swapaxes(1, 2).reshape(rows * height, -1, *grid.shape[4:])
