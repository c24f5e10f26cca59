"""Let OpenMMLab work beside packages that are newer than it."""

import sys
from contextlib import AbstractContextManager
from importlib.resources import files
from importlib.util import find_spec


def skip_broken_multimodal() -> None:
    """Leave out MMPretrain's multimodal models where importing them would crash.

    They load when pycocotools and transformers are both installed, and they use names that
    transformers 5 removed. Wherever ``import mmpretrain.models`` works, this changes nothing.
    """
    from mmpretrain.utils import dependency

    if "mmpretrain.models" not in sys.modules and dependency.satisfy_requirement("transformers>=5"):
        dependency.WITH_MULTIMODAL = False


def without_pkg_resources() -> AbstractContextManager[object]:
    """Meanwhile, a config can inherit from ``mmpretrain::...`` under any setuptools.

    MMEngine finds such a package with ``pkg_resources``, which setuptools no longer has.
    """
    from unittest.mock import patch

    return patch.multiple(
        "mmengine.config.config",
        is_installed=find_spec,
        get_installed_path=lambda package: str(files(package)),
    )
