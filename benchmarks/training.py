"""SAFE in the runner: a training step, the runner's overhead, and a test."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from benchmarks import reference
from benchmarks.inputs import SMALL, Bench
from benchmarks.reference import ON_GPU
from benchmarks.scoring import reference_process
from benchmarks.table import Row
from benchmarks.timing import Process, Work, best, in_own_process, mmsid, once
from mmsid import apis
from mmsid.engine.hardware import has_bf16

if TYPE_CHECKING:
    from mmengine.runner import Runner

_STEPS = 20 if ON_GPU else 1  # In one timing.
_AMP = {"optim_wrapper.type": "mmsid.BF16OptimWrapper"}


def _runner(root: Path, options: dict[str, Any]) -> "Runner":
    from mmengine.registry import RUNNERS

    options = {"log_level": "ERROR", "train_cfg.max_epochs": 3, **options}
    cfg = apis.load_config("safe_folder", data_root=root, work_dir=root / "w", cfg_options=options)
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = cfg.default_hooks.checkpoint = None
    del cfg.default_hooks.report
    return RUNNERS.build(cfg)


def _finished(work: Work) -> Work:
    def run() -> None:
        for _ in range(_STEPS):
            work()
            if ON_GPU:  # As logging the loss does.
                torch.cuda.synchronize()

    return run


def _our_step(root: Path, options: dict[str, Any]) -> Work:
    runner = _runner(root, options | {"train_dataloader.num_workers": 0})
    wrapper = runner.build_optim_wrapper(runner.optim_wrapper)
    batch = next(iter(runner.train_dataloader))
    runner._maybe_compile("train_step")
    return _finished(lambda: runner.model.train_step(batch, wrapper))


def _plain_step(root: Path) -> Work:
    take_step = reference.training_step()
    batch = next(iter(reference.training_loader(root / "train", workers=0)))
    return _finished(lambda: take_step(*batch))


def _overhead(root: Path, options: dict[str, Any]) -> Work:
    """The seconds of three epochs, and those inside ``train_step``."""
    runner, steps = _runner(root, options), []
    train_step = runner.model.train_step

    def timed(*args: Any, **kwargs: Any) -> Any:
        start, losses = time.perf_counter(), train_step(*args, **kwargs)
        float(losses["loss"].detach())  # Wait for the device.
        steps.append((start, time.perf_counter()))
        return losses

    def run() -> tuple[float, float]:
        runner.train()
        return steps[-1][1] - steps[0][0], sum(end - start for start, end in steps)

    runner.model.train_step = timed
    return run


def step(bench: Bench) -> Iterator[Row]:
    root, batch = bench.splits(SMALL, count := bench.count(2048 if ON_GPU else 96), "train"), 32
    ways: dict[str, tuple[dict[str, Any], int]] = {"": ({}, 3 if ON_GPU else 2)}
    if has_bf16():
        ways[" with `--amp`"] = _AMP, 3
    if ON_GPU:
        ways[" with `--amp`, compiled"] = _AMP | {"compile": True}, 3
    contenders = {way: in_own_process(_our_step, root, ways[way][0]) for way in ways}
    contenders["reference"] = in_own_process(_plain_step, root)
    times = best(contenders, items=min(batch, count) * _STEPS)
    del contenders
    for way, (_, target) in ways.items():
        work = f"A SAFE training step{way}, an image of {batch}"
        yield Row(work, times[way], times["reference"], target)
    whole, inside = in_own_process(_overhead, root, _AMP if has_bf16() else {})()
    work = "Three epochs in the runner, against their steps alone"
    yield Row(work, whole, inside, target=0.95)
    options = ("--no-validate", "--cfg-options", "train_cfg.max_epochs=1")
    ours = mmsid(
        "train", "safe_folder", "--data-root", root, "--work-dir", bench.folder(), *options
    )
    theirs = Process("-m", "benchmarks.reference", "train", root / "train")
    yield Row(f"`mmsid train`, one epoch of {count:,} x {SMALL.name}", once(ours), once(theirs))


def _our_test(root: Path, options: dict[str, Any]) -> Work:
    return _runner(root, options).test


def testing(bench: Bench) -> Iterator[Row]:
    count = bench.count(4096 if ON_GPU else 600)
    root, folder = bench.splits(SMALL, count, "test"), bench.images(SMALL, count)
    ways = {"": {}} | ({" with `--amp`": {"test_cfg.fp16": True}} if has_bf16() else {})
    contenders = {way: in_own_process(_our_test, root, options) for way, options in ways.items()}
    theirs = in_own_process(reference.scoring, bench.safe, folder, bench.best_batch())
    times = best(contenders | {"reference": theirs}, items=count, warm=ON_GPU)
    for way in ways:
        work = f"The test loop{way}, a {SMALL.name}"
        yield Row(work, times[way], times["reference"], target=3 if ON_GPU else 2)
    ours = mmsid("test", "safe_folder", bench.safe, "--data-root", root, "--work-dir", root / "w")
    work = f"`mmsid test` with its report, {count:,} x {SMALL.name}"
    yield Row(work, once(ours), once(reference_process(bench, folder)))
