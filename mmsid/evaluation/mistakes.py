"""The images or videos about which a run was most surely wrong."""

import heapq
from typing import Any

import numpy as np

from mmsid.evaluation.run import Run
from mmsid.io.labels import FAKE, REAL
from mmsid.io.predictions import is_fake, sigmoid

PER_CLASS = 12


def worst_mistakes(run: Run) -> list[dict[str, Any]]:
    """The worst of the reals, then of the fakes, among all videos or else all images.

    A video has its own score, and the path of its worst frame. Rows with no name are left out.
    """
    rows = run.files[~np.isnan(run.logits[run.files])]
    logits = run.logits[rows]
    if len((videos := run.scored_videos).numbers):
        rows = rows[np.isin(run.videos[rows], videos.numbers)]
        logits = videos.logits[np.searchsorted(videos.numbers, run.videos[rows])]
    mistakes: list[dict[str, Any]] = []
    for label, sign in ((REAL, -1), (FAKE, 1)):
        wrong = (run.labels[rows] == label) & (is_fake(logits) != label)
        places, margins = rows[wrong], sign * logits[wrong]
        # Names break ties, so that the order of the rows plays no part.
        ranked = [
            (margin, row.video, row.subset, own, row.path)
            for margin, own, place in zip(
                margins.tolist(), (sign * run.logits[places]).tolist(), places.tolist(), strict=True
            )
            if (row := run.rows[place]).path or row.video
        ]
        heapq.heapify(ranked)
        worst: dict[tuple[str, str], dict[str, Any]] = {}
        while ranked and len(worst) < PER_CLASS:
            margin, video, subset, _, path = heapq.heappop(ranked)
            entry = {
                "path": path,
                "label": label,
                "subset": subset,
                "score": sigmoid(sign * margin),
            }
            worst.setdefault((subset, video or path), entry | ({"video": video} if video else {}))
        mistakes += worst.values()
    return mistakes
