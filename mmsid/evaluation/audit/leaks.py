"""Match fingerprints between two splits without comparing every pair."""

import numpy as np

MAX_DISTANCE = 20  # bits of 256

_ROUNDS = 24
_KEY_BYTES = 8


def find_copies(later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """For each fingerprint of ``later``, the place of a near one in ``earlier``, or -1.

    Each round sorts by eight bytes drawn at random, and compares each fingerprint with its two
    neighbours alone. A copy differs in few bits, so some round puts it beside its original. The
    work does not grow with the number of copies of one picture. Blank images match nothing.
    """
    matches = np.full(len(later), -1)
    distances = np.full(len(later), MAX_DISTANCE + 1)
    asking, offered = np.flatnonzero(later.any(axis=1)), np.flatnonzero(earlier.any(axis=1))
    if not len(offered):
        return matches
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        chosen = rng.choice(later.shape[1], _KEY_BYTES, replace=False)
        keys = _keys(earlier, chosen)[offered]
        order = np.argsort(keys)
        after = np.searchsorted(keys[order], _keys(later, chosen)[asking])
        for neighbour in (after - 1, after):
            places = offered[order.take(neighbour, mode="clip")]
            apart = np.bitwise_count((later[asking] ^ earlier[places]).view(np.uint64)).sum(axis=1)
            nearer = apart < distances[asking]
            matches[asking[nearer]], distances[asking[nearer]] = places[nearer], apart[nearer]
    return matches


def _keys(prints: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(prints[:, chosen]).view("<u8")[:, 0]
