"""Decode each file once, on several threads, and keep a few dozen bytes about it."""

import itertools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from mmsid.errors import ImageError
from mmsid.evaluation.audit import fingerprints
from mmsid.io.images import decode
from mmsid.ops.jpeg_traces import was_jpeg

RECORD = np.dtype(
    [
        ("label", np.uint8),
        ("container", "S4"),  # Empty for a file that was not read.
        ("jpeg_quality", np.uint8),
        ("earlier_jpeg", np.bool_),
        ("width", np.uint32),
        ("height", np.uint32),
        ("fingerprint", np.uint8, fingerprints.SIZE),
    ]
)
_TICK_SECONDS = 0.1

Files = Sequence[Mapping[str, Any]]


class Scan(NamedTuple):
    """A record for each file, and why some could not be read, by their place in the list."""

    records: np.ndarray
    broken: dict[int, str]


def scan(
    files: Files,
    workers: int,
    advance: Callable[[int], object] | None = None,
    seconds: float = math.inf,
) -> Scan:
    """Measure the files in order.

    Args:
        files: Each has ``img_path`` and ``gt_label``.
        workers: The number of threads. They have all ended on return.
        advance: Is told every so often how many more files are done.
        seconds: No file is started after this long.
    """
    result = Scan(np.zeros(len(files), RECORD), {})
    places = itertools.count()
    deadline = time.monotonic() + seconds
    done = [0] * workers

    def work(worker: int) -> None:
        while (place := next(places)) < len(files) and time.monotonic() < deadline:
            file = files[place]
            try:
                result.records[place] = (file["gt_label"], *_measure(file["img_path"]))
            except ImageError as error:
                result.broken[place] = error.reason
            done[worker] += 1

    # Idle BLAS threads would spin on the cores that decoding needs.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(workers) as pool:
        try:
            running, told = {pool.submit(work, worker) for worker in range(workers)}, 0
            while running:
                ended, running = wait(running, _TICK_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                if advance:
                    advance((total := sum(done)) - told)
                    told = total
        finally:
            deadline = -math.inf  # After an interrupt, the threads stop at their next file.
    return result


def was_read(records: np.ndarray) -> np.ndarray:
    """Which records hold measurements."""
    return records["container"] != b""


def _measure(path: str) -> tuple[object, ...]:
    image, info = decode(path)
    return (
        info.container,
        info.jpeg_quality or 0,
        info.container != "JPEG" and was_jpeg(image),
        info.width,
        info.height,
        np.frombuffer(fingerprints.fingerprint(image), np.uint8),
    )
