"""The local correlation map, beside algorithm 1 of SAFE's paper as a loop.

Usage: ``python -m benchmarks.explain [--window W]``. It runs on one core, and exits with 1 if the
maps differ or ours is under twice as fast.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

import mmsid
from benchmarks.common import compare, processor
from mmsid.io.images import read_image
from mmsid.ops.correlation import WINDOW, local_correlation
from mmsid.ops.power import luma
from tests.correlation_loop import correlation_loop


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--window", type=int, default=WINDOW)
    window = parser.parse_args().window
    grey = luma(read_image(Path(mmsid.__file__).parent / "sample/train/real/astronaut_256_0.webp"))
    print(f"{processor()}, NumPy {np.__version__}")
    print(f"A {grey.shape[1]}x{grey.shape[0]} photograph with w={window}, in processor time:")
    contenders = {
        "algorithm 1 as a loop": lambda: correlation_loop(grey, window),
        "mmsid": lambda: local_correlation(grey, window),
    }
    loop, ours = compare(contenders, rounds=2, clock=time.process_time).values()
    same = np.allclose(*(run() for run in contenders.values()), equal_nan=True)
    print(f"The maps {'agree' if same else 'differ'}.")
    return 0 if same and loop >= 2 * ours else 1


if __name__ == "__main__":
    sys.exit(main())
