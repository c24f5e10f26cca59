"""Settings and fixtures for every test."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

CHECKOUT = Path(__file__).resolve().parents[1]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For tests that import ONNX Runtime themselves.
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: needs a GPU, and is skipped without one")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("there is no GPU")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory) -> Path:
    """No test reads or fills the user's own cache."""
    os.environ["MMSID_CACHE"] = str(folder := tmp_path_factory.mktemp("cache"))
    return folder


@pytest.fixture(scope="session")
def authors_safe(tmp_path_factory) -> Path:
    """Seeded weights in the layout of SAFE's released checkpoint."""
    import torch

    from tests import plain

    path = tmp_path_factory.mktemp("weights") / "checkpoint-best.pth"
    torch.save({"model": plain.seed_weights(plain.safe()).state_dict(), "epoch": 1}, path)
    return path


@pytest.fixture(scope="session")
def corpus() -> Path:
    """The corpus of real and generated images, which is not part of the repository."""
    path = CHECKOUT.parent / "shared" / "corpus"
    if not path.is_dir():
        pytest.skip("there is no shared/corpus beside the checkout")
    return path


@pytest.fixture(scope="session")
def photo() -> Callable[..., np.ndarray]:
    """``photo(height, width)`` is a colour photograph from the sample, cut or tiled to size."""
    with Image.open(CHECKOUT / "mmsid/sample/train/real/astronaut_256_0.webp") as image:
        pixels = np.array(image.convert("RGB"))

    def sized(height: int = 256, width: int = 256) -> np.ndarray:
        return pixels[np.arange(height) % 256][:, np.arange(width) % 256].copy()

    return sized
