"""``mmsid detect`` beside the reference: whole processes, steady state, large files and memory.

Usage: ``python -m benchmarks.detect [processes] [steady] [memory]``; the first two by default.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

from benchmarks.common import compare, hardware, in_own_process
from tests import plain

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ON_GPU = DEVICE == "cuda"
BATCHES = (8, 32) if ON_GPU else (1, 8)
MORE_FILES = 20 if ON_GPU else 1  # Or starting the reference's workers would take most of its time.
CORES = len(os.sched_getaffinity(0))
KINDS = {  # Width, height, suffix and number of files.
    "256x256 PNG": (256, 256, "png", 200),
    "1024x1024 PNG": (1024, 1024, "png", 100),
    "12-megapixel JPEG": (4000, 3000, "jpg", 48),
}
REFERENCE = "import sys; from benchmarks.detect import run_reference; run_reference(*sys.argv[1:])"


def write_images(root: Path, width: int, height: int, suffix: str, count: int) -> Path:
    """Smooth colour with fine noise. Past 16 files, the rest are links to them."""
    rng, folder = np.random.default_rng(0), root / f"{width}_{count}"
    for number in range(count):
        path = folder / str(number // 1000) / f"{number:06}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number >= 16:
            path.symlink_to(folder / "0" / f"{number % 16:06}.{suffix}")
            continue
        smooth = Image.fromarray(rng.integers(240, size=(16, 16, 3), dtype=np.uint8))
        noise = rng.integers(number // 2 + 4, size=(height, width, 3), dtype=np.uint8)
        Image.fromarray(np.asarray(smooth.resize((width, height))) // 2 + noise).save(
            path, quality=92
        )
    return folder


def reference(weights: Path, folder: Path, batch: int) -> Callable[[], list[float]]:
    model = plain.safe().to(DEVICE).eval()
    model.load_state_dict(torch.load(weights)["model"])
    data = ImageFolder(folder, plain.SAFE_TEST)
    loader = DataLoader(data, batch, num_workers=CORES, pin_memory=ON_GPU)
    return torch.no_grad()(
        lambda: [s for x, _ in loader for s in model(x.to(DEVICE)).softmax(1)[:, 1].tolist()]
    )


def run_reference(weights: str, folder: str, batch: str) -> None:
    print(*reference(Path(weights), Path(folder), int(batch))(), sep="\n")


def ours(weights: Path, folder: Path, precision: str) -> Callable[[], object]:
    from mmsid import SIDInferencer

    return partial(SIDInferencer(weights, precision=precision), folder)


def detect_command(weights: Path, folder: Path) -> list[str]:
    return [sys.executable, "-m", "mmsid", "detect", str(folder), "--model", str(weights)]


def output(command: list[str]) -> list[str]:
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).splitlines()


def processes(root: Path, weights: Path) -> None:
    for count in (1, 600):
        folder = write_images(root, 256, 256, "png", count)
        commands = {
            f"reference, batch {n}": [sys.executable, "-c", REFERENCE, weights, folder, str(n)]
            for n in (BATCHES if count > 1 else [1])
        } | {"mmsid detect": detect_command(weights, folder)}
        print(f"Whole processes on {count} PNG files of 256x256:")
        compare({name: partial(output, command) for name, command in commands.items()}, rounds=2)
    expected = np.array(output(commands["reference, batch 1"]), float)
    found = [float(row["score"]) for row in csv.DictReader(output(commands["mmsid detect"]))]
    print(f"  The scores differ by {np.abs(found - expected).max():.1e} at most.")


def steady(root: Path, weights: Path) -> None:
    from mmsid.engine.hardware import has_bf16

    for kind, (*form, count) in KINDS.items():
        count *= MORE_FILES
        folder = write_images(root, *form, count)
        contenders = {
            f"reference, batch {n}": in_own_process(reference, weights, folder, n) for n in BATCHES
        }
        for precision in ("fp32", "bf16")[: 1 + has_bf16()]:
            contenders[f"mmsid, {precision}"] = in_own_process(ours, weights, folder, precision)
        print(f"In steady state on {count} files of {kind}, a file:")
        compare(contenders, rounds=3, items=count)


def memory(root: Path, weights: Path) -> None:
    """With a crop of 64 pixels, so that 100,000 files take minutes."""
    from mmsid import get_model
    from mmsid.apis import load_config
    from mmsid.engine.checkpoint import describe

    cfg = load_config("safe_folder", cfg_options={"test_dataloader.dataset.pipeline.1.size": 64})
    model, weights = get_model(weights), root / "small.pth"
    torch.save({"meta": describe(model, cfg), "state_dict": model.state_dict()}, weights)
    output(detect_command(weights, write_images(root, 64, 64, "png", 2)))  # Fills the cache.
    for count in (1_000, 100_000):
        folder = write_images(root, 64, 64, "png", count)
        # The child of a small process, since a child's peak starts at its parent's size.
        peak = (
            "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL);"
            "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss // 1024)"
        )
        command = [sys.executable, "-c", peak, *detect_command(weights, folder)]
        print(f"Peak memory on {count:,} files: {output(command)[0]} MiB")


def main() -> None:
    parts = {part.__name__: part for part in (processes, steady, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["processes", "steady"])
    names = parser.parse_args().parts
    print(f"{hardware()}, {CORES} cores, torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        os.environ["MMSID_CACHE"] = folder
        weights = root / "safe.pth"
        torch.save({"model": plain.seed_weights(plain.safe()).state_dict()}, weights)
        output(detect_command(weights, write_images(root, 64, 64, "png", 1)))  # Fills the cache.
        for name in names:
            parts[name](root, weights)


if __name__ == "__main__":
    main()
