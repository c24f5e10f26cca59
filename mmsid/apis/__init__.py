"""What the commands do, for use from Python."""

from mmsid.apis.configs import load_config
from mmsid.apis.demo import demo
from mmsid.apis.runs import test, train

__all__ = ["demo", "load_config", "test", "train"]
