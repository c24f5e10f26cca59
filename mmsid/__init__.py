"""Detect AI-generated images with MMEngine and MMPretrain.

Importing this package loads neither torch nor OpenMMLab. A config finds the components by
their prefix, as in ``dict(type='mmsid.RandomMask')``.
"""

from typing import TYPE_CHECKING

from mmsid.config_index import config_path
from mmsid.errors import InputError
from mmsid.lazy import on_first_use

if TYPE_CHECKING:
    from mmsid.apis.inferencer import SIDInferencer, get_model
    from mmsid.scoring.zoo import list_models

__version__ = "0.3.0"
__all__ = ["InputError", "SIDInferencer", "__version__", "config_path", "get_model", "list_models"]
__getattr__ = on_first_use(
    __name__,
    {
        "SIDInferencer": "apis.inferencer",
        "get_model": "apis.inferencer",
        "list_models": "scoring.zoo",
    },
)
