"""Detect AI-generated images with MMEngine and MMPretrain.

Importing this package loads neither torch nor OpenMMLab. A config finds the components by
their prefix, as in ``dict(type='mmsid.RandomMask')``.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mmsid.config_index import config_path
from mmsid.errors import InputError

if TYPE_CHECKING:
    from mmsid.apis.inferencer import SIDInferencer, get_model
    from mmsid.scoring.zoo import list_models

__version__ = "0.2.0"
__all__ = ["InputError", "SIDInferencer", "__version__", "config_path", "get_model", "list_models"]

_ON_FIRST_USE = {
    "SIDInferencer": "apis.inferencer",
    "get_model": "apis.inferencer",
    "list_models": "scoring.zoo",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'mmsid' has no attribute {name!r}")
    return getattr(import_module(f"mmsid.{_ON_FIRST_USE[name]}"), name)
