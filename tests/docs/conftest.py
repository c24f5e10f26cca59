import pytest

from mmsid.compat import skip_broken_multimodal
from tests.docs import inputs, reader


@pytest.fixture(scope="session")
def given(tmp_path_factory):
    skip_broken_multimodal()
    return inputs.Inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def follow(tmp_path, given, capfd):
    return lambda page, markdown: reader.follow(page, markdown, tmp_path, given, capfd)
