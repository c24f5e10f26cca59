"""Every sweep of ``mmsid stress`` on a CPU, beside a plain loop over the reference."""

import io
from collections.abc import Iterator
from pathlib import Path

import torch
from PIL import Image, ImageEnhance, ImageFilter
from sklearn.metrics import roc_auc_score

from benchmarks.inputs import WEB, Bench
from benchmarks.reference import ON_GPU
from benchmarks.table import Row
from benchmarks.timing import Work, best, in_own_process, watched
from mmsid import apis
from mmsid.evaluation.sweeps import SWEEPS
from tests import plain

ENHANCERS = {
    "sharpness": ImageEnhance.Sharpness,
    "brightness": ImageEnhance.Brightness,
    "colour": ImageEnhance.Color,
}
POINTS = [("clean", 0), *((sweep.name, s) for sweep in SWEEPS for s in sweep.strengths)]


def _perturbed(path: Path, name: str, strength: float) -> torch.Tensor:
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


def _plain(root: Path, batch: int) -> Work:
    """A test for each point, with no intervals."""
    model, files = plain.seed_weights(plain.safe()), sorted(root.glob("*/*"))
    labels = [file.parent.name == "1_fake" for file in files]
    batches = [files[start : start + batch] for start in range(0, len(files), batch)]

    @torch.no_grad()
    def auc(name: str, strength: float) -> float:
        inputs = (torch.stack([_perturbed(f, name, strength) for f in part]) for part in batches)
        return roc_auc_score(labels, torch.cat([model(x).softmax(1)[:, 1] for x in inputs]))

    return lambda: [auc(*point) for point in POINTS]


def _ours(model: Path, root: Path, out: Path) -> Work:
    return lambda: apis.stress(model, root, out=out, device="cpu")


def stress(bench: Bench) -> Iterator[Row]:
    root = bench.images(WEB, count := bench.count(12, quick=2))
    contenders = {
        "reference": in_own_process(_plain, root, 1 if ON_GPU else bench.best_batch()),
        "ours": in_own_process(_ours, bench.safe, root, bench.folder()),
    }
    times = best(contenders, rounds=1, items=count * len(POINTS))
    yield Row(f"A stress test with SAFE, a version of a {WEB.name}", **times)
    work = f"`mmsid stress` with SAFE, {len(POINTS)} versions of {count} x {WEB.name}"
    yield Row(work, **watched("stress", bench.safe, root, "--out", bench.folder()))
