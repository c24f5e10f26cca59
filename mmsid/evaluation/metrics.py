"""Metrics on plain arrays of labels and logits, in percent. Fake is the positive class.

Each is ``None`` where the labels leave it undefined. Ranking uses logits, since the scores of a
confident model round to 1 and tie.
"""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from mmsid.io.labels import FAKE, REAL
from mmsid.io.predictions import is_fake


def accuracy(labels: np.ndarray, logits: np.ndarray) -> float | None:
    """The share of verdicts that are right."""
    return 100 * float(np.mean(is_fake(logits) == labels)) if len(labels) else None


def real_accuracy(labels: np.ndarray, logits: np.ndarray) -> float | None:
    """The share of reals called real: 100 minus the false-positive rate."""
    return accuracy(labels[labels == REAL], logits[labels == REAL])


def fake_accuracy(labels: np.ndarray, logits: np.ndarray) -> float | None:
    """The share of fakes called fake."""
    return accuracy(labels[labels == FAKE], logits[labels == FAKE])


def balanced_accuracy(labels: np.ndarray, logits: np.ndarray) -> float | None:
    """The mean of the two classes' accuracies."""
    real, fake = real_accuracy(labels, logits), fake_accuracy(labels, logits)
    return None if real is None or fake is None else (real + fake) / 2


def average_precision(labels: np.ndarray, logits: np.ndarray) -> float | None:
    """The mean precision at each fake's logit."""
    return 100 * float(average_precision_score(labels, logits)) if _has_both(labels) else None


def roc_auc(labels: np.ndarray, logits: np.ndarray) -> float | None:
    """The share of (fake, real) pairs in which the fake ranks higher; a tie counts half."""
    return 100 * float(roc_auc_score(labels, logits)) if _has_both(labels) else None


def _has_both(labels: np.ndarray) -> bool:
    return REAL in labels and FAKE in labels


RATES = {
    "acc": accuracy,
    "balanced_acc": balanced_accuracy,
    "real_acc": real_accuracy,
    "fake_acc": fake_accuracy,
    "ap": average_precision,
    "auc": roc_auc,
}
