"""From the logits of frames to one logit a video."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mmsid.io.predictions import logit_of


class Videos(NamedTuple):
    """For each video by rising number: that number, its logit, and the frames behind the logit."""

    numbers: np.ndarray
    logits: np.ndarray
    frames: np.ndarray


def pool_frames(
    videos: np.ndarray, faces: np.ndarray, logits: np.ndarray, by_score: bool = False
) -> Videos:
    """Average each face's frames, and let a video's most suspicious face speak for it.

    Args:
        videos: Each frame's video, as a number.
        faces: Each frame's person within its video.
        logits: Each frame's logit.
        by_score: Whether to average the scores, for a model whose logits are unknown.
    """
    if not len(videos):
        return Videos(videos, logits, videos)
    order = np.lexsort((logits, faces, videos))  # Sums must not depend on the order of the rows.
    videos, faces, logits = videos[order], faces[order], logits[order]
    starts = np.flatnonzero(np.r_[True, (np.diff(videos) != 0) | (np.diff(faces) != 0)])
    frames = np.diff(starts, append=len(videos))
    means = np.add.reduceat(expit(logits) if by_score else logits, starts) / frames
    if by_score:  # Rounding keeps the mean of 0.4 and 0.6 from coming out over 0.5.
        means = np.array([logit_of(score) for score in means.tolist()]).round(12)
    # Equal frames give their own logit, however many they are, so that such videos tie.
    means = means.clip(logits[starts], logits[starts + frames - 1])
    tracks = np.lexsort((frames, means, videos[starts]))
    chosen = tracks[np.r_[np.diff(videos[starts][tracks]) != 0, True]]
    return Videos(videos[starts][chosen], means[chosen], frames[chosen])
