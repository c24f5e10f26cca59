"""Let MMPretrain import beside packages that are newer than it."""

import sys


def skip_broken_multimodal() -> None:
    """Leave out MMPretrain's multimodal models where importing them would crash.

    They load when pycocotools and transformers are both installed, and they use names that
    transformers 5 removed. Wherever ``import mmpretrain.models`` works, this changes nothing.
    """
    from mmpretrain.utils import dependency

    if "mmpretrain.models" not in sys.modules and dependency.satisfy_requirement("transformers>=5"):
        dependency.WITH_MULTIMODAL = False
