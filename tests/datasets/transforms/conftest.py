import pytest
from mmengine.registry import TRANSFORMS
from mmengine.runner import set_random_seed


@pytest.fixture(autouse=True)
def _seeded():
    set_random_seed(0)


@pytest.fixture(scope="session")
def build():
    """``build(name, **settings)`` makes one of our transforms as a config does."""
    return lambda name, **settings: TRANSFORMS.build(dict(type=f"mmsid.{name}", **settings))
