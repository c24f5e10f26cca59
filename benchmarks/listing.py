"""Listing a tree like GenImage's, beside ``os.walk`` into a list of dicts. The files are empty."""

import os
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import Bench
from benchmarks.table import Row
from benchmarks.timing import Work, best

GENERATORS = 4
NAMES = {"nature": "n01440764_{:06}.JPEG", "ai": "000_sdv5_{:06}.png"}


def _make_tree(root: Path, files: int) -> Path:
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


def _plain(root: Path) -> list[dict[str, object]]:
    return [
        {"img_path": os.path.join(folder, name), "gt_label": int(folder.endswith("ai"))}
        for folder, _, names in os.walk(root)
        for name in sorted(names)
        if name.lower().endswith((".png", ".jpeg"))
    ]


def _memory(work: Work) -> str:
    tracemalloc.start()
    _files = work()
    kept, peak = (size / 1e6 for size in tracemalloc.get_traced_memory())
    tracemalloc.stop()
    return f"keeps {kept:.0f} MB of a peak of {peak:.0f}"


def listing(bench: Bench) -> Iterator[Row]:
    from mmengine.logging import MMLogger

    from mmsid.datasets import SIDDataset

    MMLogger.get_instance("listing", log_level="WARNING")
    manifest = _make_tree(root := bench.folder(), count := bench.count(1_300_000, quick=80))
    ours = {
        "folders": lambda: SIDDataset(root, split="train"),
        "a manifest": lambda: SIDDataset(manifest, split="train"),
    }
    times = best(ours | {"walk": lambda: _plain(root)}, warm=False)
    for source, work in ours.items():
        title = f"`SIDDataset` listing {count:,} files from {source}"
        theirs = times["walk"] if source == "folders" else None
        yield Row(title, times[source], theirs, target=None, note=_memory(work))
