"""The cross-validated AUC of a small classifier, with an interval that holds on few files."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from mmsid.io.labels import FAKE, REAL

FOLDS = 5

# Folds share their training files, so their mean varies more than one fixed classifier's AUC.
_VARIANCE_FACTOR = 1.5


class AUC(NamedTuple):
    """An AUC in percent, and the numbers of files behind it."""

    value: float
    reals: int
    fakes: int

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        """Newcombe's score interval. Unlike a bootstrap, it keeps its width at an AUC of 100."""
        auc, z = self.value / 100, float(ndtri(1 - alpha / 2)) * _VARIANCE_FACTOR**0.5
        return 100 * self._lower(auc, z), 100 * (1 - self._lower(1 - auc, z))

    def _lower(self, auc: float, z: float) -> float:
        others = (self.reals + self.fakes) / 2 - 1

        def excess(true: float) -> float:
            spread = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
            return auc - true - z * (true * (1 - true) * spread / (self.reals * self.fakes)) ** 0.5

        # An AUC of 1 is a root of its own, which the search must stay clear of.
        return brentq(excess, 0, min(auc, 1 - 1e-12)) if auc > 0 else 0.0


def cross_validate(features: np.ndarray, labels: np.ndarray) -> AUC | None:
    """The mean AUC of a tree on held-out folds. None without a file a fold of each class."""
    reals, fakes = (int(np.count_nonzero(labels == label)) for label in (REAL, FAKE))
    if min(reals, fakes) < FOLDS:
        return None
    if (features == features[0]).all():
        return AUC(50.0, reals, fakes)
    # Imported late, so that a report can show an audit without waiting for scikit-learn.
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.tree import DecisionTreeClassifier

    leaf = max(2, round(min(reals, fakes) ** 0.5 / 2))
    tree = DecisionTreeClassifier(min_samples_leaf=leaf, class_weight="balanced", random_state=0)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    # Pooling the folds' scores instead would pull the AUC down.
    aucs = cross_val_score(tree, features, labels, cv=folds, scoring="roc_auc", error_score="raise")
    return AUC(100 * float(aucs.mean()), reals, fakes)
