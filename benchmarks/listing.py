"""Time and memory of listing a GenImage-like tree, beside ``os.walk`` into a list of dicts.

    python -m benchmarks.listing [--files 1300000]

The files are empty, in a temporary folder, and the system's folder cache is warm.
"""

import argparse
import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sized
from pathlib import Path

from mmengine.logging import MMLogger

from benchmarks.common import processor
from mmsid.datasets import SIDDataset

GENERATORS = 4
NAMES = {"nature": "n01440764_{:06}.JPEG", "ai": "000_sdv5_{:06}.png"}


def make_tree(root: Path, files: int) -> Path:
    """Make the files, and return a manifest of them."""
    manifest = root / "manifest.csv"
    with manifest.open("w") as rows:
        print("path,label,subset,split", file=rows)
        for generator in range(GENERATORS):
            for label, name in NAMES.items():
                folder = f"generator{generator}/train/{label}"
                (root / folder).mkdir(parents=True)
                for number in range(files // (GENERATORS * len(NAMES))):
                    path = f"{folder}/{name.format(number)}"
                    os.close(os.open(f"{root}/{path}", os.O_CREAT))
                    print(f"{path},{label},generator{generator},train", file=rows)
    return manifest


def plain(root: Path) -> list[dict[str, object]]:
    return [
        {"img_path": os.path.join(folder, name), "gt_label": int(folder.endswith("ai"))}
        for folder, _, names in os.walk(root)
        for name in sorted(names)
        if name.lower().endswith((".png", ".jpeg"))
    ]


def measure(name: str, run: Callable[[], Sized]) -> None:
    """Tracing slows a run, so time and memory come from separate ones."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        files = run()
        seconds.append(time.perf_counter() - start)
        del files
    tracemalloc.start()
    files = run()
    kept, peak = (size / 1e6 for size in tracemalloc.get_traced_memory())
    tracemalloc.stop()
    print(
        f"  {name:<22} {len(files):,} files  {min(seconds):5.2f} s  "
        f"{kept:4.0f} MB kept  {peak:4.0f} MB at most",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1_300_000)
    files = parser.parse_args().files
    MMLogger.get_instance("listing", log_level="WARNING")
    print(processor(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        manifest = make_tree(root, files)
        measure("os.walk, list of dicts", lambda: plain(root))
        measure("SIDDataset, folders", lambda: SIDDataset(root, split="train"))
        measure("SIDDataset, manifest", lambda: SIDDataset(manifest, split="train"))


if __name__ == "__main__":
    main()
