"""What the commands do, for use from Python. Each is imported on first use, as some need torch."""

import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from mmsid.lazy import on_first_use

if TYPE_CHECKING:
    from mmsid.apis.calibrate import calibrate
    from mmsid.apis.configs import load_config
    from mmsid.apis.demo import demo
    from mmsid.apis.evaluate import evaluate
    from mmsid.apis.explain import explain
    from mmsid.apis.retrain import retrain
    from mmsid.apis.runs import test, train
    from mmsid.apis.stress import stress
    from mmsid.apis.synthesize import synthesize

__all__ = [
    "calibrate",
    "demo",
    "evaluate",
    "explain",
    "load_config",
    "retrain",
    "stress",
    "synthesize",
    "test",
    "train",
]

# Every other name is in a module of that name.
_MODULES = {"load_config": "configs", "test": "runs", "train": "runs"}
__getattr__ = on_first_use(__name__, {name: _MODULES.get(name, name) for name in __all__})


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `demo` would put it in the place of the function `demo`.
        if name not in __all__ or not isinstance(value, ModuleType):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
