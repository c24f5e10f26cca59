import io

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from torchvision.transforms import functional as TF

from mmsid.ops import augment
from tests.enhancing import enhanced

factors = st.integers(0).map(lambda seed: np.random.default_rng(seed).uniform(0, 2))


def error(found, expected):
    assert found.dtype == np.uint8
    assert found.shape == np.shape(expected)
    return found.astype(float) - np.asarray(expected)


@given(degrees=st.floats(-360, 360), height=st.integers(64, 257), width=st.integers(64, 257))
@example(degrees=45, height=256, width=256)
def test_rotation_picks_the_pixels_that_pillow_picks(degrees, height, width):
    degrees += 0.123  # At a right angle, sides of unlike parity put every pixel on a tie.
    img = np.random.default_rng(0).integers(1, 256, (height, width, 3), np.uint8)
    expected = TF.rotate(Image.fromarray(img), degrees)
    assert error(augment.rotate(img, degrees), expected).any(2).mean() < 0.01


@pytest.mark.parametrize("quarters", range(4))
def test_rotation_by_right_angles_is_exact(photo, quarters):
    np.testing.assert_array_equal(
        augment.rotate(photo(), 90 * quarters), np.rot90(photo(), quarters)
    )


@pytest.mark.parametrize("name", ["adjust_brightness", "adjust_contrast", "adjust_saturation"])
@given(factor=factors)
@example(factor=0)
@example(factor=0.5)
@example(factor=1)
@example(factor=1.5)
def test_colour_operations_are_pillows_rounded_down(photo, name, factor):
    expected = enhanced(photo(), name.removeprefix("adjust_"), factor)
    found = error(getattr(augment, name)(photo(), factor), expected)
    assert abs(found).max() <= 1
    assert abs(found).mean() < 0.01  # Rounding to nearest would give 0.5.


@settings(max_examples=300)
@given(st.floats(0, 4))
def test_saturation_adds_no_noise_to_a_grey_image(factor):
    grey = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    np.testing.assert_array_equal(augment.adjust_saturation(grey, factor), grey)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 9))
def test_mask_blackens_whole_cells_and_nothing_else(height, width, patch):
    img = np.full((height, width, 3), 7, np.uint8)
    masked = np.random.default_rng(0).random((height // patch, width // patch)) < 0.5
    expected = img.copy()
    for row, column in np.argwhere(masked) * patch:
        expected[row : row + patch, column : column + patch] = 0
    np.testing.assert_array_equal(augment.mask_cells(img, masked, patch), expected)
    assert (img == 7).all()


@pytest.mark.parametrize("quality", [30, 70, 95, 100])
def test_jpeg_equals_pillow(photo, quality):
    img, file = photo(101, 150), io.BytesIO()
    Image.fromarray(img).save(file, "JPEG", quality=quality, subsampling="4:2:0")
    assert abs(error(augment.jpeg_round_trip(img, quality), Image.open(file))).mean() < 0.05


@pytest.mark.parametrize("sigma", [0.1, 0.5, 1.3, 2])
def test_blur_is_gaussian(photo, sigma):
    expected = ndimage.gaussian_filter(photo().astype(float), (sigma, sigma, 0), mode="mirror")
    found = error(augment.gaussian_blur(photo(), sigma), expected)
    assert abs(found).max() < 2
    assert abs(found).mean() < 0.3


@pytest.mark.parametrize(
    ("factor", "size", "resample"),
    [(0.5, (80, 50), Image.Resampling.BOX), (1.5, (240, 150), Image.Resampling.BILINEAR)],
)
def test_rescale_is_close_to_pillow(photo, factor, size, resample):
    img = photo(100, 160)
    expected = Image.fromarray(img).resize(size, resample)
    assert abs(error(augment.rescale(img, factor), expected)).max() <= 1
