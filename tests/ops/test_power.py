import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid.ops.power import power_spectrum, radial_profile


@given(down=st.integers(4, 28), across=st.integers(4, 28))
def test_a_wave_peaks_at_its_frequency_and_in_its_ring(down, across):
    y, x = np.mgrid[:64, :64]
    spectrum = power_spectrum(128 + 50 * np.cos(2 * np.pi * (down * y + across * x) / 64), 64)
    peaks = np.argwhere(spectrum > spectrum.max() - 0.01) - 32
    assert peaks.tolist() == [[-down, -across], [down, across]]
    frequencies, means = radial_profile(10 ** (spectrum / 10))
    assert frequencies[means.argmax()] == pytest.approx(np.hypot(down, across) / 64, abs=1 / 64)


@pytest.mark.parametrize("size", [(256, 256), (100, 224)])
def test_white_noise_has_the_power_of_its_variance_at_any_size(size):
    spectrum = power_spectrum(np.random.default_rng(0).normal(128, 10, size), 256)
    assert spectrum.shape == (256, 256)
    assert np.mean(10 ** (spectrum / 10)) == pytest.approx(100, rel=0.06)


def test_a_flat_image_has_a_flat_finite_spectrum():
    np.testing.assert_allclose(power_spectrum(np.full((70, 64), 200, np.uint8), 128), -30)
