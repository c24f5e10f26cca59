"""``mmsid evaluate``, beside a plain scikit-learn bootstrap of only the pooled AUC and AP."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.inputs import Bench
from benchmarks.table import Row
from benchmarks.timing import best, watched
from mmsid.evaluation.intervals import RESAMPLES
from mmsid.io.predictions import Prediction, write_predictions

_SUBSETS = 10


def _write(path: Path, count: int, frames: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    labels = np.arange(count) // max(frames, 1) % 2
    logits = np.random.default_rng(seed).normal(3 * labels - 1.5)
    rows = (
        Prediction(
            f"data/test/{i:07}.png",
            label,
            f"generator{i * _SUBSETS // count}",
            logit,
            video=f"video{i // frames}" if frames else "",
        )
        for i, (label, logit) in enumerate(zip(labels.tolist(), logits.tolist(), strict=True))
    )
    write_predictions(path, rows, path.stem)
    return labels, logits


def _plain_bootstrap(labels: np.ndarray, logits: np.ndarray) -> float:
    """The best of three resamples' times, scaled to as many as we draw."""
    rng = np.random.default_rng(0)

    def resample() -> None:
        chosen = rng.integers(len(labels), size=len(labels))
        roc_auc_score(labels[chosen], logits[chosen])
        average_precision_score(labels[chosen], logits[chosen])

    return best({"": resample}, rounds=3)[""] * RESAMPLES


def evaluate(bench: Bench) -> Iterator[Row]:
    a, b, out = (bench.root / name for name in ("a.csv", "b.csv", "metrics.json"))
    _write(a, 100, frames=0, seed=0)
    yield Row("`mmsid evaluate`, 100 predictions", **watched("evaluate", a, "--out", out))
    theirs = _plain_bootstrap(*_write(a, count := bench.count(10**6, 1000), frames=0, seed=0))
    work = f"`mmsid evaluate` with its report, {count:,} predictions (reference scaled)"
    yield Row(work, **watched("evaluate", a, "--out", out), reference=theirs)
    _write(b, count, frames=0, seed=1)
    yield Row("The same, two runs compared", **watched("evaluate", a, b, "--out", out))
    _write(b, count, frames=50, seed=0)
    yield Row("The same, as videos of 50 frames", **watched("evaluate", b, "--out", out))
