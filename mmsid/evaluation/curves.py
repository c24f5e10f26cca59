"""The points behind the report's plots, in percent, and few enough to keep in ``metrics.json``."""

import numpy as np

from mmsid.evaluation.metrics import bin_scores, trace

_POINTS = 200
_BARS = 20


def curves(labels: np.ndarray, logits: np.ndarray) -> dict[str, list[list[float]]]:
    """Lists of [x, y] by name. Those that need both classes are left out without them."""
    lines = {}
    edges = np.linspace(0, 1, _BARS + 1).repeat(2)
    reals, fakes, _ = bin_scores(labels, logits, _BARS)
    for name, bars in (("real_scores", reals), ("fake_scores", fakes)):
        if bars.any():
            lines[name] = edges, np.pad(bars.repeat(2) / bars.sum(), 1)
    if reals.any() and fakes.any():
        (fp,), (tp,), *_ = trace(labels, logits)
        way = fp / fp[-1] + tp / tp[-1]
        reached = np.searchsorted(way, np.linspace(0, 2, _POINTS)[1:])
        kept = np.unique([reached - 1, reached])
        fp, tp = fp[kept], tp[kept]
        lines["roc"] = fp / fp[-1], tp / tp[-1]
        # Steps, whose area is the AP.
        precision = tp[1:] / (tp + fp)[1:]
        lines["precision_recall"] = (tp / tp[-1]).repeat(2)[1:-1], precision.repeat(2)
        reals, fakes, scores = bin_scores(labels, logits)
        filled = np.flatnonzero(sizes := reals + fakes)
        lines["reliability"] = scores[filled] / sizes[filled], fakes[filled] / sizes[filled]
    return {name: (100 * np.transpose(line)).round(2).tolist() for name, line in lines.items()}
