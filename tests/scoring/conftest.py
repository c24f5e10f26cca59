import pytest

from mmsid import SIDInferencer, apis
from tests import runs, trees


@pytest.fixture(scope="session")
def safe(authors_safe):
    return SIDInferencer(authors_safe, device="cpu")


@pytest.fixture(scope="session")
def ours(tmp_path_factory):
    """One of our checkpoints, on 64-pixel crops, and the data that it was trained on."""
    root = trees.plain(tmp_path_factory.mktemp("data"))
    work = tmp_path_factory.mktemp("ours")
    apis.train(runs.tiny(root, work, {"train_cfg.max_epochs": 1}))
    return work / "best.pth", root
