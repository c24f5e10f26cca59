"""The commands that have no reference, and the one piece of ``explain`` that has."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.inputs import PHOTO, SMALL, THUMBNAIL, Bench, photograph
from benchmarks.table import Row
from benchmarks.timing import best, mmsid, watched
from mmsid.ops.correlation import WINDOW, local_correlation
from mmsid.ops.power import luma
from tests.correlation_loop import correlation_loop


def explain(bench: Bench) -> Iterator[Row]:
    grey = luma(photograph(0, side := bench.count(256, quick=32), side))
    contenders = {
        "reference": lambda: correlation_loop(grey, WINDOW),
        "ours": lambda: local_correlation(grey, WINDOW),
    }
    assert np.allclose(*(run() for run in contenders.values()), equal_nan=True)
    work = f"The local correlation of {side}x{side} pixels, against the paper's loop"
    yield Row(work, **best(contenders, warm=False))
    for kind, count in ((THUMBNAIL, 1), (PHOTO, 1), (SMALL, bench.count(600))):
        folder = bench.images(kind, count)
        source = folder if count > 1 else next(folder.glob("*/*"))
        work = f"`mmsid explain`, {count} x {kind.name}"
        yield Row(work, **watched("explain", source, "--out", bench.folder()))


def _sharp_and_enlarged(root: Path, count: int) -> Path:
    """Classes that a short training tells apart, as thresholds need."""
    for number in range(2 * count):
        name, side = (("real", 256), ("fake", 32))[number % 2]
        (folder := root / ("train", "val")[number // count] / name).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(photograph(number, side, side)).resize((256, 256)).save(
            folder / f"{number}.png"
        )
    return root


def commands(bench: Bench) -> Iterator[Row]:
    out = bench.folder()
    for name, model in (("SAFE", bench.safe), ("`sturdy`", "sturdy")):
        command = ("export", model, "--out", out / "graph.onnx", "--overwrite")
        yield Row(f"`mmsid export` with {name}", **watched(*command))
    mmsid("detect", bench.images(THUMBNAIL, 1), "--model", bench.safe)()
    for count in (10, bench.count(600, quick=11)):  # Seeded weights tell no fakes from reals.
        rates = ("--reals-only", "--fpr", 0.3, "--out", out / f"{count}.pth")
        command = ("calibrate", bench.safe, bench.images(SMALL, 2 * count), *rates)
        yield Row(f"`mmsid calibrate` with SAFE, {count} x {SMALL.name}", **watched(*command))
    options = ("--work-dir", bench.folder(), "--folds", 0)
    command = ("retrain", _sharp_and_enlarged(bench.folder(), count=80), *options)
    work = "`mmsid retrain`, one epoch of 80 images and no folds"
    yield Row(work, **watched(*command, "--cfg-options", "train_cfg.max_epochs=1"))
    yield Row("`mmsid demo`", **watched("demo", "--work-dir", out / "demo"), limit=180)
