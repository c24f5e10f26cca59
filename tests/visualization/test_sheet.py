import io

import matplotlib
import numpy as np
import pytest
import pywt
from matplotlib.figure import Figure
from PIL import Image

from mmsid.models import MFRPreprocessor
from mmsid.ops.means import Means
from mmsid.visualization import averages, features
from mmsid.visualization.sheet import legible, picture, render


def shown(panel):
    panel.draw(axes := Figure().add_subplot())
    return np.asarray(axes.images[0].get_array())


def as_residual(values):
    return (0.5 + values / (2 * np.quantile(np.abs(values), 0.99))).clip(0, 1)


def test_the_wavelet_panels_are_pywavelets_bands(photo):
    pixels = photo(96, 80)
    low, high = pywt.dwt2(pixels.astype(np.float32), "bior1.3", "symmetric", axes=(0, 1))
    panels = features.band_panels(pixels)[0]
    for panel, name, band in zip(panels, ("LL", "LH", "HL", "HH"), (low, *high), strict=True):
        planes = [Image.fromarray(band[..., c]).resize((80, 96), Image.BILINEAR) for c in range(3)]
        large = np.dstack(planes)
        expected = (large / 510).clip(0, 1) if name == "LL" else as_residual(large)
        assert name in panel.title
        np.testing.assert_allclose(shown(panel), expected, atol=1e-3)


def test_the_mfr_panels_are_acmfs_equations(photo):
    pixels, near = photo(64, 64), np.abs(np.fft.fftfreq(64, 1 / 64)) <= 3
    x, kept = pixels / 255, np.outer(near, near)[..., None]
    low = np.fft.ifft2(np.fft.fft2(x, axes=(0, 1)) * kept, axes=(0, 1)).real
    panels = [shown(p) for p in features.mfr_panels(pixels, MFRPreprocessor(3, 0.25, 16))]
    dropped = (panels[2] == 0.5).all(2, keepdims=True)
    assert dropped.mean() == 0.25
    np.testing.assert_allclose(panels[0], low.clip(0, 1), atol=1e-4)
    np.testing.assert_allclose(panels[1], as_residual(x - low), atol=1e-4)
    np.testing.assert_allclose(panels[3], np.where(dropped, low, x).clip(0, 1), atol=1e-4)


def test_the_difference_is_the_mean_fake_less_the_mean_real():
    spectra = np.random.default_rng(0).normal(size=(5, 8, 8))
    classes = {"real": Means(), "fake": Means()}
    for kind, spectrum in zip(["real"] * 2 + ["fake"] * 3, spectra, strict=True):
        classes[kind].add(spectrum=spectrum)
    difference = shown(averages.spectrum_panels(classes)[2])
    np.testing.assert_allclose(difference, spectra[2:].mean(0) - spectra[:2].mean(0))


def test_a_name_keeps_what_the_font_has_and_spells_out_the_rest():
    assert legible("é猫\n\udcff$.png", 99) == "é\\u732b\\n\\xff$.png"
    assert legible("start/" + "x" * 200 + "/end.png", 18) == "start/…xxx/end.png"


@pytest.mark.filterwarnings("error")
def test_a_name_is_not_maths_whatever_the_users_settings():
    lines, rows = [r"$\nosuch{$ 猫.png"], [[picture("Black", np.zeros((4, 4, 3)))]]
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "red"}):
        png = render(lines, rows)
    assert png == render(lines, rows) != render(["other.png"], rows)
    assert Image.open(io.BytesIO(png)).getpixel((0, 0)) == (255, 255, 255, 255)
