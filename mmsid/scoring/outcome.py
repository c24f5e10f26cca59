"""What scoring one input gives."""

from typing import NamedTuple

import numpy as np

from mmsid.io.images import ImageInfo


class Outcome(NamedTuple):
    """A logit with what lies behind it, or an error.

    Attributes:
        details: Further columns of the row.
        pixels: The pixels that were scored, as one picture.
        evidence: Logits over ``pixels``, on a coarser grid.
    """

    logit: float | None = None
    error: str = ""
    info: ImageInfo | None = None
    details: dict[str, object] | None = None
    pixels: np.ndarray | None = None
    evidence: np.ndarray | None = None
