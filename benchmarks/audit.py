"""Time ``mmsid audit`` beside a plain Pillow and NumPy loop that computes the same things.

    python -m benchmarks.audit [DATA] [--files 1000] [--side 512]

Without DATA it writes JPEG reals and PNG fakes, tiled from the sample. The loop shares the listing
and the classifier, takes the same patches for JPEG traces, and compares every pair of fingerprints.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.fft import dctn

import mmsid
from benchmarks.common import compare, processor
from mmsid.apis.audit import audit
from mmsid.datasets.file_list import FileList
from mmsid.evaluation.audit.leaks import MAX_DISTANCE, find_copies
from mmsid.evaluation.audit.properties import properties
from mmsid.evaluation.audit.scan import RECORD
from mmsid.evaluation.audit.shortcuts import compare_classes
from mmsid.evaluation.audit.splits import list_splits
from mmsid.io.images import jpeg_quality


def make_tree(root: Path, files: int, side: int) -> Path:
    sample = sorted(Path(mmsid.__file__).parent.glob("sample/train/real/*.webp"))
    tiles = [np.array(Image.open(path).convert("RGB")) for path in sample]
    rng, across = np.random.default_rng(0), side // 256 + 2
    for number in range(files):
        chosen = rng.integers(len(tiles), size=(across, across))
        top, left = rng.integers(256, size=2)
        mosaic = np.vstack([np.hstack([tiles[each] for each in row]) for row in chosen])
        name = f"fake/{number}.png" if number % 2 else f"real/{number}.jpg"
        path = root / ("train" if number % 5 else "test") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mosaic[top:, left:][:side, :side]).save(path, quality=96, compress_level=1)
    return root


def plain_trace(pixels: np.ndarray) -> bool:
    luma = pixels @ np.array([0.299, 0.587, 0.114])
    starts = (np.linspace(0, (side - 15) // 8, 8).astype(int) * 8 for side in luma.shape)
    patches = np.array([luma[y : y + 15, x : x + 15] for y, x in itertools.product(*starts)])
    blocks = sliding_window_view(patches, (8, 8), axis=(1, 2))
    zeros = (abs(dctn(blocks, axes=(3, 4), norm="ortho")) < 0.5).sum((3, 4)).reshape(-1, 64)
    best = zeros == zeros.max(axis=1, keepdims=True)
    votes = np.sort(best[best.sum(axis=1) == 1].sum(axis=0))
    return bool(votes[-1] - votes[-2] >= 10)


def plain_record(path: str, label: int) -> tuple[object, ...]:
    with Image.open(path) as image:
        rgb = image.convert("RGB")
        thumbnail = np.array(rgb.convert("L").resize((64, 64), Image.Resampling.BOX), float)
        bits = np.packbits(dctn(thumbnail)[:16, :16] > 0)
        trace = image.format != "JPEG" and plain_trace(np.array(rgb))
        return label, image.format, jpeg_quality(image) or 0, trace, *image.size, bits


def plain(data: Path) -> None:
    prints = []
    for listing in list_splits(str(data)).values():
        rows = [plain_record(f["img_path"], f["gt_label"]) for f in FileList(listing.groups)]
        records = np.array(rows, RECORD)
        compare_classes(records, properties((256, 256)))
        prints.append(records["fingerprint"].copy().view(np.uint64))
    for earlier, later in itertools.combinations(prints, 2):
        for each in later:
            np.flatnonzero(np.bitwise_count(earlier ^ each).sum(axis=1) <= MAX_DISTANCE)


def matching(files: int) -> None:
    """Match a tenth as many fingerprints, each a copy with 2% of its bits changed."""
    rng = np.random.default_rng(0)
    earlier = rng.integers(256, size=(files, 32), dtype=np.uint8)
    later = earlier[::10] ^ np.packbits(rng.random((files // 10, 256)) < 0.02, axis=1)
    start = time.perf_counter()
    found = np.mean(find_copies(later, earlier) >= 0)
    print(f"  {files:>9,} files  {time.perf_counter() - start:6.2f} s  {found:.2%} found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--side", type=int, default=512)
    args = parser.parse_args()
    print(processor(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        data = args.data or make_tree(Path(folder), args.files, args.side)
        files = sum(len(FileList(each.groups)) for each in list_splits(str(data)).values())
        contenders = {
            "Pillow and NumPy loop": lambda: plain(data),
            "audit, one thread": lambda: audit(data, workers=1),
            "audit": lambda: audit(data),
        }
        print(f"An image, of {files:,}")
        compare(contenders, rounds=3, items=files)
    print("Matching two splits")
    for files in (10_000, 100_000, 1_000_000):
        matching(files)


if __name__ == "__main__":
    main()
