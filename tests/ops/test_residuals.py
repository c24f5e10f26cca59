import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mmsid.ops import residuals
from tests import plain

planes = st.builds(
    lambda height, width: np.random.default_rng(0).random((height, width)),
    st.integers(2, 30),
    st.integers(2, 30),
)


def batch(plane):
    return torch.from_numpy(plane)[None, None]


@given(planes)
def test_sobel_equals_scipy(plane):
    expected = np.hypot(*(ndimage.sobel(plane, axis, mode="mirror") for axis in (0, 1)))
    np.testing.assert_allclose(residuals.sobel(batch(plane))[0, 0], expected, atol=1e-10)


@given(planes)
def test_laplace_equals_scipy(plane):
    four = ndimage.laplace(plane, mode="mirror")
    eight = 9 * (ndimage.uniform_filter(plane, 3, mode="mirror") - plane)
    np.testing.assert_allclose(residuals.laplace(batch(plane))[0, 0], four, atol=1e-10)
    np.testing.assert_allclose(residuals.laplace(batch(plane), 8)[0, 0], eight, atol=1e-10)


@given(planes)
def test_npr_equals_the_reference_on_the_whole_cells(plane):
    whole_cells = plane[: len(plane) // 2 * 2, : len(plane.T) // 2 * 2]
    torch.testing.assert_close(residuals.npr(batch(plane)), plain.npr_residual(batch(whole_cells)))
