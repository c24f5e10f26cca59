import numpy as np
import scipy.fft
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from mmsid.ops.spectra import dct_high_pass, fft_high_pass

sides = st.integers(1, 40)


@given(sides, sides, st.sampled_from([0, 0.125, 0.25, 0.3, 0.5]))
@example(256, 256, 0.25)
def test_fft_equals_numpy_on_a_centred_spectrum(height, width, cutoff):
    x = np.random.default_rng(0).random((2, 3, height, width))
    spectrum = np.fft.fftshift(np.fft.fft2(x), (-2, -1))
    i, j = np.ogrid[:height, :width]
    low = (abs(i - height // 2) < cutoff * height) & (abs(j - width // 2) < cutoff * width)
    spectrum[..., low] = 0
    expected = np.fft.ifft2(np.fft.ifftshift(spectrum, (-2, -1))).real
    np.testing.assert_allclose(fft_high_pass(torch.from_numpy(x), cutoff), expected, atol=1e-10)


@given(sides, sides, st.integers(0, 90))
@example(256, 256, 128)
def test_dct_equals_scipy(height, width, delta):
    x = np.random.default_rng(0).random((2, 3, height, width))
    coefficients = scipy.fft.dctn(x, axes=(-2, -1), norm="ortho")
    i, j = np.ogrid[:height, :width]
    coefficients[..., i + j < delta] = 0
    expected = scipy.fft.idctn(coefficients, axes=(-2, -1), norm="ortho")
    np.testing.assert_allclose(dct_high_pass(torch.from_numpy(x), delta), expected, atol=1e-10)
