"""Audit labelled images for shortcuts, leaks and broken files."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mmsid.cores import cores_per_rank
from mmsid.datasets.file_list import FileList
from mmsid.errors import InputError, require
from mmsid.evaluation.audit.properties import DEFAULT_CROP
from mmsid.evaluation.audit.scan import scan, was_read
from mmsid.evaluation.audit.splits import list_splits
from mmsid.evaluation.audit.summary import summarize
from mmsid.io.atomic import write_atomically
from mmsid.io.writable import check_out


def audit(
    data: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    crop: int | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> dict[str, Any]:
    """Read every image once, and return the content of ``audit.json``.

    Args:
        data: What ``--data-root`` takes, or the folder of one split.
        out: Where to write the result, ending in ``.json``.
        crop: The side of the model's crop, 256 by default. A smaller image is undersized.
        workers: The number of threads, one for each core by default.
        progress: Is called every so often with the files done and their total.
    """
    crop = DEFAULT_CROP if crop is None else crop
    workers = cores_per_rank() if workers is None else workers
    require(crop > 0, f"--crop must be positive, not {crop}.")
    require(workers > 0, f"--workers must be positive, not {workers}.")
    if out is not None:
        check_out(Path(out), [".json"])
    listings = list_splits(os.fspath(data))
    files = {split: FileList(listing.groups) for split, listing in listings.items()}
    done, total = 0, sum(map(len, files.values()))

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    scans = {split: scan(files[split], workers, advance) for split in files}
    if not any(was_read(each.records).any() for each in scans.values()):
        split = next(iter(files))
        example = f"{files[split][0]['img_path']!r}: {scans[split].broken[0]}"
        raise InputError(f"None of the images in {data} can be read. The first is {example}.")
    result = summarize(os.fspath(data), listings, scans, (crop, crop))
    if out is not None:
        write_atomically(Path(out), json.dumps(result, indent=2).encode())
    return result
