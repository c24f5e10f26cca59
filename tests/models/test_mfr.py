"""MFR against the paper's equations 1 to 5, stated in NumPy."""

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from mmsid import InputError
from mmsid.models import MFRPreprocessor
from mmsid.ops.masking import random_cells


def equations(x, d, mask):
    height, width = x.shape[-2:]
    spectrum = np.fft.fftshift(np.fft.fft2(x), axes=(-2, -1))
    u, v = np.mgrid[:height, :width]
    distance = np.maximum(abs(u - height // 2), abs(v - width // 2))
    high = np.fft.ifft2(np.fft.ifftshift(spectrum * (distance > d), axes=(-2, -1))).real
    return high * mask + (x - high)


def noise(*shape):
    return torch.from_numpy(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8))


def assert_follows_the_equations(size, d, r, cell_size, device="cpu"):
    images = noise(2, 3, *size)
    torch.manual_seed(0)
    mask = ~random_cells(2, size, cell_size, r).numpy()
    torch.manual_seed(0)
    with torch.autocast(device, torch.bfloat16):
        found = MFRPreprocessor(d, r, cell_size).to(device)({"inputs": images}, True)["inputs"]
    assert found.dtype == torch.float32
    np.testing.assert_allclose(found.cpu(), equations(images.numpy() / 255, d, mask), atol=5e-6)


@given(
    size=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    d=st.integers(0, 22),
    r=st.floats(0, 1),
    cell_size=st.integers(1, 20),
)
@example(size=(224, 224), d=5, r=0.1, cell_size=16)
@example(size=(224, 224), d=112, r=0.5, cell_size=16)
@example(size=(224, 224), d=0, r=1, cell_size=16)
def test_training_follows_the_equations_in_fp32_under_autocast(size, d, r, cell_size):
    assert_follows_the_equations(size, d, r, cell_size)


@pytest.mark.cuda
def test_a_gpu_follows_the_equations():
    assert_follows_the_equations((224, 224), 5, 0.1, 16, "cuda")


def test_each_sample_and_each_call_changes_other_whole_cells():
    images, mfr = noise(1, 3, 224, 224).expand(4, -1, -1, -1), MFRPreprocessor()
    torch.manual_seed(0)
    outputs = torch.cat([mfr({"inputs": images}, True)["inputs"] for _ in range(2)])
    changed = (outputs != images[0] / 255).any(1).view(8, 14, 16, 14, 16).float().mean((2, 4))
    assert set(changed.unique().tolist()) == {0, 1}
    assert changed.sum((1, 2)).tolist() == [20] * 8  # A tenth of 196.
    assert len(changed.unique(dim=0)) == 8


def test_testing_sees_plain_pixels_and_draws_nothing():
    images, state = noise(2, 3, 32, 32), torch.get_rng_state()
    assert torch.equal(MFRPreprocessor(r=1)({"inputs": images})["inputs"], images / 255)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("name", "value"), [("d", -1), ("d", 2.5), ("r", 1.1), ("r", -0.1), ("cell_size", 0)]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        MFRPreprocessor(**{name: value})
