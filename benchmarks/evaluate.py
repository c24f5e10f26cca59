"""Time ``mmsid evaluate`` on a million rows, beside a plain scikit-learn bootstrap.

    python -m benchmarks.evaluate [--rows 1000000]

The plain bootstrap gives only AUC and AP, for all files pooled. A few of its resamples are timed,
and scaled to as many as we draw. Times are those of the processor.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.common import processor
from mmsid.apis import evaluate
from mmsid.evaluation.intervals import RESAMPLES
from mmsid.evaluation.summary import summarize
from mmsid.io.predictions import Prediction, write_predictions

SUBSETS = 10
TIMED_RESAMPLES = 3


def make_rows(count: int, frames: int, seed: int) -> list[Prediction]:
    labels = np.arange(count) // max(frames, 1) % 2
    logits = np.random.default_rng(seed).normal(3 * labels - 1.5)
    return [
        Prediction(
            f"data/test/{i:07}.png",
            label,
            f"generator{i * SUBSETS // count}",
            logit,
            video=f"video{i // frames}" if frames else "",
        )
        for i, (label, logit) in enumerate(zip(labels.tolist(), logits.tolist(), strict=True))
    ]


def plain(labels: np.ndarray, logits: np.ndarray) -> None:
    rng = np.random.default_rng(0)
    for _ in range(TIMED_RESAMPLES):
        chosen = rng.integers(len(labels), size=len(labels))
        roc_auc_score(labels[chosen], logits[chosen])
        average_precision_score(labels[chosen], logits[chosen])


def measure(name: str, run: Callable[[], object], scale: float = 1) -> None:
    start = time.process_time()
    run()
    print(f"  {name:<46} {scale * (time.process_time() - start):7.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    count = parser.parse_args().rows
    print(f"{processor()}; {count:,} rows in {SUBSETS} subsets", flush=True)
    rows = make_rows(count, frames=0, seed=0)
    labels, logits = np.array([row.label for row in rows]), np.array([row.logit for row in rows])
    scale = RESAMPLES / TIMED_RESAMPLES
    measure("scikit-learn, AUC and AP of all files (scaled)", lambda: plain(labels, logits), scale)
    measure("summarize, every rate and interval", lambda: summarize(rows))
    measure("summarize, no intervals (validation)", lambda: summarize(rows, quick=True))
    with tempfile.TemporaryDirectory() as folder:
        a, b, videos, out = (Path(folder, n) for n in ("a.csv", "b.csv", "v.csv", "metrics.json"))
        write_predictions(a, rows, "a")
        rows.clear()
        write_predictions(b, make_rows(count, frames=0, seed=1), "b")
        write_predictions(videos, make_rows(count, frames=50, seed=0), "v")
        measure("evaluate, from the file to the report", lambda: evaluate(a, out=out))
        measure("evaluate, videos of 50 frames", lambda: evaluate(videos, out=out))
        measure("evaluate, two files compared", lambda: evaluate(a, b, out=out))


if __name__ == "__main__":
    main()
