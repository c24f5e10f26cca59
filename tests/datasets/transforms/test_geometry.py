import numpy as np
import pytest
from PIL import Image
from scipy import stats
from torchvision import transforms as T


def coordinates(height, width):
    """An image whose pixel at (y, x) is (y, x, 255), so that an output shows where it is from."""
    return np.dstack((*np.indices((height, width)), np.full((height, width), 255))).astype(np.uint8)


def draws(ours, theirs, img, measure, count=1000):
    image = Image.fromarray(img)
    return (
        [measure(ours({"img": img})["img"]) for _ in range(count)],
        [measure(np.asarray(theirs(image))) for _ in range(count)],
    )


@pytest.mark.parametrize("size", [(11, 10), (6, 5), (10, 6)])
def test_random_crops_fall_where_torchvisions_do(build, size):
    ours, theirs = build("RandomCrop", size=8), T.RandomCrop(8, pad_if_needed=True)
    found, expected = draws(ours, theirs, coordinates(*size), np.ndarray.tobytes)
    assert set(found) == set(expected)
    counts = [[sample.count(crop) for crop in set(found)] for sample in (found, expected)]
    assert stats.chi2_contingency(counts).pvalue > 0.001


@pytest.mark.parametrize("name", ["CenterCrop", "RandomCrop"])
@pytest.mark.parametrize(("have", "padded"), [((20, 30), False), ((19, 99), True), ((5, 5), True)])
def test_a_crop_has_its_size_and_says_whether_it_padded(build, name, have, padded):
    results = build(name, size=(20, 30))({"img": coordinates(*have)})
    assert results["img"].shape == (20, 30, 3)
    assert results["padded"] is padded
    assert (results["img"][..., 2] == 255).sum() == min(have[0], 20) * min(have[1], 30)


def test_flip_mirrors_into_a_contiguous_array(build, photo):
    img = build("RandomFlip", prob=1)({"img": photo(64, 80)})["img"]
    np.testing.assert_array_equal(img, np.fliplr(photo(64, 80)))
    assert img.flags.c_contiguous


@pytest.mark.parametrize("degrees", [180, 30, (10, 80)])
def test_angles_follow_torchvisions(build, degrees):
    def angle(img):
        return np.arctan2(*(img[32, 62, :2] - 32.0))

    ours, theirs = build("RandomRotation", degrees=degrees), T.RandomRotation(degrees)
    assert stats.ks_2samp(*draws(ours, theirs, coordinates(65, 65), angle)).pvalue > 0.001


def test_rotation_blends_nothing_and_its_corners_are_black(build):
    white = np.full((64, 64, 3), 255, np.uint8)
    img = build("RandomRotation", degrees=(45, 45))({"img": white})["img"]
    assert np.unique(img.reshape(-1, 3), axis=0).tolist() == [[0, 0, 0], [255, 255, 255]]


def test_rescaling_draws_one_uniform_factor_for_both_sides(build):
    rescale, img = build("RandomRescale", prob=1), coordinates(100, 200)
    heights, widths = np.array([rescale({"img": img})["img_shape"] for _ in range(300)]).T
    assert abs(widths - 2 * heights).max() <= 1
    assert stats.kstest(widths / 200, stats.uniform(0.5, 1.5).cdf).pvalue > 0.001
