import numpy as np
import pytest
import pywt
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmsid.ops.wavelets import dwt_band

WAVELETS = pywt.wavelist(kind="discrete")


def assert_bands_match(x, wavelet):
    approximation, details = pywt.dwt2(x, wavelet, "symmetric")
    for band, expected in zip(("LL", "LH", "HL", "HH"), (approximation, *details), strict=True):
        found = dwt_band(torch.from_numpy(x), wavelet, band)
        np.testing.assert_allclose(found, expected, atol=1e-10, err_msg=f"{wavelet} {band}")


def test_every_band_of_every_wavelet_equals_pywavelets():
    x = np.random.default_rng(0).random((2, 3, 13, 18))
    for wavelet in WAVELETS:
        assert_bands_match(x, wavelet)


@given(st.sampled_from(WAVELETS), st.integers(1, 70), st.integers(1, 70))
def test_any_size_equals_pywavelets_even_under_the_filter_length(wavelet, height, width):
    assert_bands_match(np.random.default_rng(0).random((1, 1, height, width)), wavelet)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_the_input_is_left_alone_in_either_layout(memory_format):
    pixels = np.random.default_rng(0).random((2, 3, 9, 8))
    x = torch.tensor(pixels).contiguous(memory_format=memory_format)
    np.testing.assert_allclose(dwt_band(x, "db2", "HH"), pywt.dwt2(pixels, "db2")[1][2], atol=1e-10)
    np.testing.assert_array_equal(x, pixels)
