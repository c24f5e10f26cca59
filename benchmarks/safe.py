"""SAFE's training step, its testing and the runner's overhead, beside the reference.

Usage: ``python -m benchmarks.safe [--threads N]``. It uses a GPU where there is one.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.registry import RUNNERS
from mmengine.runner import Runner
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder

from benchmarks.common import compare, hardware, in_own_process
from mmsid.apis import load_config
from mmsid.cores import cores_per_rank
from mmsid.engine.hardware import has_bf16
from tests import plain

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH = 32
ON_GPU = DEVICE == "cuda"
IMAGES = 2048 if ON_GPU else 192
STEPS = 20 if ON_GPU else 1  # In one timing.
TEST_BATCHES = (32, 128) if ON_GPU else (1, 8, 32)


def write_images(root: Path) -> None:
    """Smooth colour with fine noise, in PNG files of 256x256 as ProGAN's are."""
    rng = np.random.default_rng(0)
    for number in range(IMAGES):
        smooth = Image.fromarray(rng.integers(240, size=(8, 8, 3), dtype=np.uint8)).resize(
            (256, 256)
        )
        pixels = np.asarray(smooth) // 2 + rng.integers(8, size=(256, 256, 3), dtype=np.uint8)
        path = root / "train" / ("0_real", "1_fake")[number % 2] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
    (root / "test").symlink_to("train")


def our_runner(root: Path, **options: Any) -> Runner:
    options = {"log_level": "ERROR", "train_cfg.max_epochs": 3, **options}
    cfg = load_config(
        "safe_folder", data_root=root, work_dir=tempfile.mkdtemp(dir=root), cfg_options=options
    )
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None
    cfg.default_hooks.checkpoint = None
    del cfg.default_hooks.report
    return RUNNERS.build(cfg)


def finished(work: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        for _ in range(STEPS):
            work()
            if ON_GPU:  # As logging the loss does.
                torch.cuda.synchronize()

    return run


def our_step(root: Path, **options: Any) -> Callable[[], object]:
    runner = our_runner(root, **options, **{"train_dataloader.num_workers": 0})
    wrapper = runner.build_optim_wrapper(runner.optim_wrapper)
    batch = next(iter(runner.train_dataloader))
    runner._maybe_compile("train_step")
    return finished(lambda: runner.model.train_step(batch, wrapper))


def reference_step(root: Path) -> Callable[[], object]:
    model = plain.safe().to(DEVICE).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-3, weight_decay=0.01)
    data = ImageFolder(root / "train", plain.SAFE_TRAIN)
    images, labels = next(iter(DataLoader(data, BATCH, shuffle=True, pin_memory=ON_GPU)))

    def step() -> None:
        logits = model(images.to(DEVICE))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, labels.to(DEVICE), label_smoothing=0.1).backward()
        optimizer.step()

    return finished(step)


def reference_test(root: Path, batch: int) -> Callable[[], object]:
    model = plain.safe().to(DEVICE).eval()
    data = ImageFolder(root / "test", plain.SAFE_TEST)
    loader = DataLoader(data, batch, num_workers=min(8, cores_per_rank()), pin_memory=ON_GPU)
    return torch.no_grad()(lambda: [model(x.to(DEVICE)).softmax(1).cpu() for x, _ in loader])


def overhead(root: Path, **options: Any) -> float:
    """The share of three epochs spent outside ``train_step``: hooks, logs and waits for data."""
    runner, steps = our_runner(root, **options), []
    train_step = runner.model.train_step

    def timed(*args: Any, **kwargs: Any) -> Any:
        start, losses = time.perf_counter(), train_step(*args, **kwargs)
        float(losses["loss"].detach())  # Wait for the device.
        steps.append((start, time.perf_counter()))
        return losses

    runner.model.train_step = timed
    runner.train()
    return 1 - sum(end - start for start, end in steps) / (steps[-1][1] - steps[0][0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    threads = parser.parse_args().threads
    torch.set_num_threads(threads)
    os.environ["OMP_NUM_THREADS"] = str(threads)  # For the reference's processes.
    print(f"{hardware()}, {torch.get_num_threads()} threads, torch {torch.__version__}")
    amp = {"optim_wrapper.type": "mmsid.BF16OptimWrapper"} if has_bf16() else {}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_images(root)

        print(f"A training step on {BATCH} images, an image:")
        steps = {"reference": in_own_process(reference_step, root), "mmsid": our_step(root)}
        if amp:
            steps["mmsid --amp"] = our_step(root, **amp)
        if ON_GPU:
            steps["mmsid --amp, compile=True"] = our_step(root, **amp, compile=True)
        compare(steps, rounds=3, items=BATCH * STEPS)
        del steps

        print(f"Testing {IMAGES} files, an image:")
        tests = {
            f"reference, batch {n}": in_own_process(reference_test, root, n) for n in TEST_BATCHES
        }
        tests["mmsid"] = our_runner(root).test
        if amp:
            tests["mmsid --amp"] = our_runner(root, **{"test_cfg.fp16": True}).test
        compare(tests, rounds=2, items=IMAGES)

        print(f"The runner's overhead in training: {overhead(root, **amp):.1%}")


if __name__ == "__main__":
    main()
