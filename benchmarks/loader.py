"""SAFE's augmentations on one thread, and its training loader alone with one worker."""

from collections.abc import Iterator
from pathlib import Path

import torch
from PIL import Image

from benchmarks import reference
from benchmarks.inputs import LARGE, PHOTO, SMALL, WEB, Bench, Kind, photograph
from benchmarks.table import Row
from benchmarks.timing import Work, best, in_own_process
from tests import plain

EPOCHS = 20


def _augmenting(kind: Kind, count: int, ours: bool) -> Work:
    import cv2
    from mmengine.dataset import Compose
    from mmengine.runner import set_random_seed

    from mmsid.apis import load_config

    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    img = photograph(0, kind.width, kind.height)
    pipeline, image = Compose(load_config("safe_folder").train_pipeline[1:]), Image.fromarray(img)

    def run() -> None:
        set_random_seed(0)  # Or the best round would merely be the luckiest.
        for _ in range(count):
            pipeline({"img": img, "gt_label": 0}) if ours else plain.SAFE_TRAIN(image)

    return run


def augmentations(bench: Bench) -> Iterator[Row]:
    count = bench.count(200)
    for kind in (SMALL, PHOTO):
        contenders = {
            name: in_own_process(_augmenting, kind, count, name == "ours")
            for name in ("ours", "reference")
        }
        work = f"SAFE's augmentations, a decoded image of {kind.width}x{kind.height}"
        yield Row(work, **best(contenders, rounds=7, items=count), target=4)


def _epochs(loader: torch.utils.data.DataLoader, epochs: int) -> None:
    for epoch in range(epochs):
        if hasattr(loader.sampler, "set_epoch"):
            loader.sampler.set_epoch(epoch)
        for _ in loader:
            pass
    loader._iterator._shutdown_workers()


def _plain_loading(root: Path, epochs: int) -> Work:
    return lambda: _epochs(reference.training_loader(root / "train", workers=1), epochs)


def _our_loading(root: Path, epochs: int, gigabytes: float | None) -> Work:
    from mmengine.logging import MMLogger

    from mmsid.apis import load_config
    from mmsid.engine.decoded_cache import decoded_cache
    from mmsid.engine.hardware import reuse_freed_memory
    from mmsid.engine.runner import SIDRunner

    MMLogger.get_instance("loader", log_level="ERROR")
    reuse_freed_memory()
    options = {"train_dataloader.num_workers": 1}
    config = load_config("safe_folder", data_root=root, cfg_options=options).train_dataloader
    loader = SIDRunner.build_dataloader(config, seed=0)

    def run() -> None:
        with decoded_cache(gigabytes):
            _epochs(loader, epochs)

    return run


def loader(bench: Bench) -> Iterator[Row]:
    """Each run starts with an empty cache."""
    epochs = bench.count(EPOCHS, quick=2)
    for kind, count in ((SMALL, 256), (WEB, 256), (LARGE, 64), (PHOTO, 32)):
        root = bench.splits(kind, count := bench.count(count), "train")
        contenders = {
            "reference": in_own_process(_plain_loading, root, epochs),
            "ours": in_own_process(_our_loading, root, epochs, None),
        }
        if kind == SMALL:
            contenders["uncached"] = in_own_process(_our_loading, root, epochs, 0)
        times = best(contenders, rounds=1, items=count * epochs, warm=False)
        work = f"The loader with one worker over {epochs} epochs, a {kind.name}"
        yield Row(work, times["ours"], times["reference"])
        if kind == SMALL:
            work = "The same with `decoded_cache_gb=0`"
            yield Row(work, times["uncached"], times["reference"], target=None)
