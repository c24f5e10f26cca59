import pytest

from mmsid import apis
from tests import runs, trees


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return trees.plain(tmp_path_factory.mktemp("data"), count=3)


@pytest.fixture(scope="session")
def finished(data, tmp_path_factory):
    """The work folder of an uninterrupted run of three epochs."""
    folder = tmp_path_factory.mktemp("finished")
    apis.train(runs.tiny(data, folder, {"train_cfg.max_epochs": 3}))
    return folder
