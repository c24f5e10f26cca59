"""Inputs that nothing was tuned on. They are made of the sample's photographs, or of a seed."""

import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image

import mmsid
from benchmarks import reference
from benchmarks.timing import best, in_own_process
from mmsid.io.images import read_image
from tests import plain

SAMPLE = Path(mmsid.__file__).parent / "sample"


class Kind(NamedTuple):
    name: str
    width: int
    height: int
    suffix: str


THUMBNAIL = Kind("128x96 JPEG", 128, 96, "jpg")
SMALL = Kind("256x256 PNG", 256, 256, "png")
WEB = Kind("500x375 JPEG", 500, 375, "jpg")
LARGE = Kind("1024x1024 PNG", 1024, 1024, "png")
PHOTO = Kind("12-megapixel JPEG", 4000, 3000, "jpg")


@cache
def _tiles() -> list[np.ndarray]:
    return [read_image(path) for path in sorted(SAMPLE.glob("*/real/*"))]


def photograph(seed: int, width: int, height: int) -> np.ndarray:
    """A mosaic of photographs, which compresses and decodes as one does."""
    rng, tiles = np.random.default_rng(seed), _tiles()
    chosen = rng.integers(len(tiles), size=(height // 256 + 2, width // 256 + 2))
    mosaic = np.vstack([np.hstack([tiles[each] for each in row]) for row in chosen])
    top, left = rng.integers(256, size=2)
    return np.ascontiguousarray(mosaic[top:, left:][:height, :width])


@dataclass
class Bench:
    """What the parts share. Each input is made on first use, below ``root``."""

    root: Path
    quick: bool
    face_model: str | None

    def count(self, full: int, quick: int = 4) -> int:
        return quick if self.quick else full

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def images(self, kind: Kind, count: int) -> Path:
        """A folder with ``0_real`` and ``1_fake``. No two files share an inode or a name."""
        folder = self.root / f"{count}_{kind.width}_{kind.suffix}"
        if not folder.exists():
            paths = [
                folder / ("0_real", "1_fake")[number % 2] / f"{number:06}.{kind.suffix}"
                for number in range(count)
            ]
            distinct = 16 if kind == PHOTO else 256
            for number, path in enumerate(paths):
                path.parent.mkdir(parents=True, exist_ok=True)
                if number < distinct:
                    pixels = photograph(number, kind.width, kind.height)
                    Image.fromarray(pixels).save(path, quality=92)
                else:
                    path.write_bytes(paths[number % distinct].read_bytes())
        return folder

    def splits(self, kind: Kind, count: int, *names: str) -> Path:
        """A data set whose splits of these names all hold the same images."""
        root = self.folder()
        for name in names:
            (root / name).symlink_to(self.images(kind, count))
        return root

    @cached_property
    def safe(self) -> Path:
        """Seeded weights, as SAFE's authors save theirs."""
        weights = plain.seed_weights(plain.safe()).state_dict()
        torch.save({"model": weights}, path := self.root / "safe.pth")
        return path

    def checkpoint(self, config: str, crop: int = 256) -> Path:
        """The same weights under one of our configs."""
        from mmsid.apis import load_config
        from mmsid.engine.checkpoint import describe

        cfg = load_config(config, cfg_options={"test_dataloader.dataset.pipeline.1.size": crop})
        model, path = mmsid.get_model(self.safe), self.root / f"{config}_{crop}.pth"
        model.data_preprocessor.enlarge = cfg.model.data_preprocessor.get("enlarge", True)
        torch.save({"meta": describe(model, cfg), "state_dict": model.state_dict()}, path)
        return path

    def best_batch(self, crop: int = 256) -> int:
        """The batch size at which the reference scores fastest."""
        if crop not in self._batches:
            folder = self.images(SMALL, self.count(1024 if reference.ON_GPU else 64))
            times = best(
                {
                    batch: in_own_process(reference.scoring, self.safe, folder, batch, crop)
                    for batch in reference.BATCHES[: self.count(3, quick=1)]
                },
                rounds=1,
            )
            self._batches[crop] = min(times, key=times.__getitem__)
        return self._batches[crop]

    @cached_property
    def _batches(self) -> dict[int, int]:
        return {}
