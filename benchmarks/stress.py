"""Every sweep of `mmsid stress` on a CPU, beside a plain loop over the reference.

Usage: ``python -m benchmarks.stress [--images N] [--side PIXELS] [--threads N] [--rounds N]``.
"""

import argparse
import io
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageFilter
from sklearn.metrics import roc_auc_score

from benchmarks.common import compare, in_own_process, processor
from mmsid import apis
from mmsid.cores import cores_per_rank
from mmsid.evaluation.sweeps import SWEEPS
from tests import plain

ENHANCERS = {
    "sharpness": ImageEnhance.Sharpness,
    "brightness": ImageEnhance.Brightness,
    "colour": ImageEnhance.Color,
}
POINTS = [("clean", 0), *((sweep.name, s) for sweep in SWEEPS for s in sweep.strengths)]


def write_images(root: Path, count: int, side: int) -> None:
    """Smooth colour with fine noise, in PNG files."""
    rng = np.random.default_rng(0)
    for number in range(count):
        smooth = Image.fromarray(rng.integers(240, size=(8, 8, 3), dtype=np.uint8))
        pixels = np.asarray(smooth.resize((side, side))) // 2
        pixels += rng.integers(8, size=pixels.shape, dtype=np.uint8)
        path = root / ("0_real", "1_fake")[number % 2] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)


def perturbed(path: Path, name: str, strength: float) -> torch.Tensor:
    image = Image.open(path).convert("RGB")
    if name in ("jpeg", "webp"):
        image.save(file := io.BytesIO(), name, quality=strength)
        image = Image.open(file)
    elif name == "blur":
        image = image.filter(ImageFilter.GaussianBlur(strength))
    elif name == "rescale":
        size = [round(side * strength) for side in image.size]
        image = image.resize(size, Image.Resampling.BILINEAR)
    elif name in ENHANCERS:
        image = ENHANCERS[name](image).enhance(strength)
    x = plain.SAFE_TEST(image)
    if name == "noise":
        return (x + strength * torch.randn_like(x)).clamp(0, 1)
    if name.startswith("mask"):
        patch = int(name.removeprefix("mask"))
        cells = 256 // patch
        keep = (torch.randperm(cells**2) >= int(cells**2 * strength)).view(cells, cells)
        return x * keep.repeat_interleave(patch, 0).repeat_interleave(patch, 1)
    return x


def reference(root: Path, threads: int, batch: int) -> Callable[[], object]:
    """A test for each point, with no intervals."""
    torch.set_num_threads(threads)
    model, files = plain.seed_weights(plain.safe()), sorted(root.glob("*/*.png"))
    labels = [file.parent.name == "1_fake" for file in files]
    batches = [files[start : start + batch] for start in range(0, len(files), batch)]

    @torch.no_grad()
    def auc(name: str, strength: float) -> float:
        inputs = (torch.stack([perturbed(f, name, strength) for f in part]) for part in batches)
        return roc_auc_score(labels, torch.cat([model(x).softmax(1)[:, 1] for x in inputs]))

    return lambda: [auc(*point) for point in POINTS]


def ours(root: Path, threads: int) -> Callable[[], object]:
    """The whole command but its imports: the untimed first call converts the model."""
    os.environ["MMSID_CACHE"] = str(root.parent / "cache")
    torch.save(plain.seed_weights(plain.safe()).state_dict(), model := root.parent / "safe.pth")
    return lambda: apis.stress(model, root, out=root.parent / "out", device="cpu", workers=threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in dict(images=16, side=512, threads=cores_per_rank(), rounds=2).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    print(f"{processor()}, {args.threads} threads")
    print(f"{args.images} images of {args.side} pixels, {len(POINTS)} versions each, a version:")
    with tempfile.TemporaryDirectory() as folder:
        write_images(root := Path(folder, "data"), args.images, args.side)
        contenders = {
            f"plain loop, batch {batch}": in_own_process(reference, root, args.threads, batch)
            for batch in (1, 16)
        }
        contenders["mmsid stress"] = in_own_process(ours, root, args.threads)
        compare(contenders, args.rounds, args.images * len(POINTS))


if __name__ == "__main__":
    main()
