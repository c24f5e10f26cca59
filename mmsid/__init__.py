"""Detect AI-generated images with MMEngine and MMPretrain.

Importing this package loads neither torch nor OpenMMLab. A config finds the components by
their prefix, as in ``dict(type='mmsid.RandomMask')``.
"""

from mmsid.config_index import config_path
from mmsid.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "config_path"]
