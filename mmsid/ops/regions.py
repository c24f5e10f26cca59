"""The regions that attention maps single out, and how far two of them agree."""

import numpy as np

TOP_SHARE = 0.1


def top_region(attention: np.ndarray) -> np.ndarray:
    """Mark the highest tenth of a map. Ties at its edge stay out, so a flat map has no region."""
    return attention > np.quantile(attention, 1 - TOP_SHARE)


def overlap(first: np.ndarray, second: np.ndarray) -> float | None:
    """The intersection over union of two maps' top regions, in percent. None if one is flat."""
    a, b = top_region(first), top_region(second)
    return float(100 * (a & b).sum() / (a | b).sum()) if a.any() and b.any() else None
