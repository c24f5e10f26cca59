import sys

import pytest

from tests.faults.commands import Commands


@pytest.fixture(scope="session")
def commands(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("these tests find processes in /proc")
    return Commands(tmp_path_factory.mktemp("commands"))
