"""``mmsid audit`` beside a plain Pillow and NumPy loop that computes the same things.

The loop shares the listing and the classifier, takes the same patches for JPEG traces, and compares
every pair of fingerprints.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.fft import dctn

from benchmarks.inputs import THUMBNAIL, Bench, photograph
from benchmarks.table import Row
from benchmarks.timing import Work, best, in_own_process, once, watched
from mmsid.evaluation.audit.leaks import MAX_DISTANCE, find_copies
from mmsid.evaluation.audit.properties import properties
from mmsid.evaluation.audit.scan import RECORD
from mmsid.evaluation.audit.shortcuts import compare_classes
from mmsid.io.images import jpeg_quality


def _plain_trace(pixels: np.ndarray) -> bool:
    luma = pixels @ np.array([0.299, 0.587, 0.114])
    starts = (np.linspace(0, (side - 15) // 8, 8).astype(int) * 8 for side in luma.shape)
    patches = np.array([luma[y : y + 15, x : x + 15] for y, x in itertools.product(*starts)])
    blocks = sliding_window_view(patches, (8, 8), axis=(1, 2))
    zeros = (abs(dctn(blocks, axes=(3, 4), norm="ortho")) < 0.5).sum((3, 4)).reshape(-1, 64)
    best = zeros == zeros.max(axis=1, keepdims=True)
    votes = np.sort(best[best.sum(axis=1) == 1].sum(axis=0))
    return bool(votes[-1] - votes[-2] >= 10)


def _plain_record(path: str, label: int) -> tuple[object, ...]:
    with Image.open(path) as image:
        rgb = image.convert("RGB")
        thumbnail = np.array(rgb.convert("L").resize((64, 64), Image.Resampling.BOX), float)
        bits = np.packbits(dctn(thumbnail)[:16, :16] > 0)
        trace = image.format != "JPEG" and _plain_trace(np.array(rgb))
        return label, image.format, jpeg_quality(image) or 0, trace, *image.size, bits


def _plain(data: Path) -> Work:
    from mmsid.datasets.file_list import FileList
    from mmsid.evaluation.audit.splits import list_splits

    def run() -> None:
        prints = []
        for listing in list_splits(str(data)).values():
            rows = [_plain_record(f["img_path"], f["gt_label"]) for f in FileList(listing.groups)]
            records = np.array(rows, RECORD)
            compare_classes(records, properties((256, 256)))
            prints.append(records["fingerprint"].copy().view(np.uint64))
        for earlier, later in itertools.combinations(prints, 2):
            for each in later:
                np.flatnonzero(np.bitwise_count(earlier ^ each).sum(axis=1) <= MAX_DISTANCE)

    return run


def _ours(data: Path) -> Work:
    from mmsid.apis.audit import audit

    return lambda: audit(data)


def audit(bench: Bench) -> Iterator[Row]:
    data, files = bench.folder(), bench.count(600, quick=60)
    for number in range(files):
        name = f"fake/{number}.png" if number % 2 else f"real/{number}.jpg"
        (path := data / ("train" if number % 5 else "test") / name).parent.mkdir(0o777, True, True)
        Image.fromarray(photograph(number, 512, 512)).save(path, quality=96, compress_level=1)
    contenders = {"reference": in_own_process(_plain, data), "ours": in_own_process(_ours, data)}
    yield Row("An audit, an image of 512x512", **best(contenders, items=files))

    folder = bench.images(THUMBNAIL, count := bench.count(100_000, quick=60))
    found = watched("audit", folder, statuses=(0, 1))
    yield Row(f"`mmsid audit`, {count:,} x {THUMBNAIL.name}", **found)

    rng, count, places = np.random.default_rng(0), bench.count(1_000_000, quick=100), []
    earlier = rng.integers(256, size=(count, 32), dtype=np.uint8)
    later = earlier[::10] ^ np.packbits(rng.random((count // 10, 256)) < 0.02, axis=1)
    seconds = once(lambda: places.append(find_copies(later, earlier)))
    work = f"The audit's search of {count:,} fingerprints, for copies with 2% of their bits changed"
    yield Row(work, seconds, note=f"{np.mean(places[0] >= 0):.2%} found")
