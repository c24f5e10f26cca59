"""Algorithm 1 of SAFE's paper, line by line."""

import numpy as np


def correlation_loop(image, w):
    height, width = image.shape
    result = np.zeros((height - w + 1, width - w + 1))
    for i in range(height - w + 1):
        for j in range(width - w + 1):
            window = image[i : i + w, j : j + w]
            r, c = window.mean(0), window.mean(1)
            result[i, j] = np.corrcoef(r, c)[0, 1] if np.ptp(r) and np.ptp(c) else np.nan
    return result
