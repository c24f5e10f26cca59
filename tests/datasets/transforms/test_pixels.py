import collections
import itertools

import numpy as np
import pytest
import torch
from mmengine.runner import set_random_seed
from PIL import Image
from scipy import ndimage, stats
from torchvision.transforms import functional as TF

from tests import plain
from tests.enhancing import enhanced


def test_jitter_takes_each_order_of_pillows_operations_equally_often(build, photo):
    factors, img = dict(brightness=1.43, contrast=0.57, saturation=1.37), photo(64, 64) | 64
    orders = []
    for order in itertools.permutations(factors):
        image = img
        for name in order:
            image = enhanced(image, name, factors[name])
        orders.append(np.asarray(image, float))
    jitter = build("ColorJitter", **{name: (factor, factor) for name, factor in factors.items()})
    counts = collections.Counter()
    for _ in range(300):
        errors = abs(np.array(orders) - jitter({"img": img})["img"]).mean((1, 2, 3))
        assert errors.min() < 0.05
        counts[errors.argmin()] += 1
    assert stats.chisquare([counts[order] for order in range(6)]).pvalue > 0.001


def test_jitter_without_strengths_changes_nothing(build, photo):
    np.testing.assert_array_equal(build("ColorJitter")({"img": photo()})["img"], photo())


@pytest.mark.parametrize(
    ("name", "settings"),
    [("ColorJitter", dict(contrast=0.9, saturation=0.9)), ("RandomJPEG", dict(prob=1))],
)
def test_bgr_gives_the_same_picture_once_declared(build, photo, name, settings):
    def run(img, **order):
        set_random_seed(0)
        return build(name, **settings, **order)({"img": img})["img"]

    expected, bgr = run(photo()), photo()[..., ::-1]
    np.testing.assert_array_equal(run(bgr, channel_order="bgr")[..., ::-1], expected)
    assert not np.array_equal(run(bgr)[..., ::-1], expected)


@pytest.mark.parametrize("size", [(128, 128), (100, 70)])
def test_masks_follow_the_references(build, size):
    mask, white = build("RandomMask"), np.ones((*size, 3), np.uint8)
    found = np.array([mask({"img": white})["img"] == 0 for _ in range(600)])
    expected = np.array([plain.patch_mask(torch.ones(1, *size))[0] == 0 for _ in range(600)])
    assert (found == found[..., :1]).all()
    found = found[..., 0]
    np.testing.assert_array_equal(found.any(0), expected.any(0))
    assert stats.ks_2samp(found.sum((1, 2)), expected.sum((1, 2))).pvalue > 0.001
    cells = found[:, 15::16, 15::16]
    np.testing.assert_array_equal(cells.sum((1, 2)) * 16**2, found.sum((1, 2)))
    assert cells.mean((1, 2)).max() <= 0.75
    assert stats.chisquare(cells.sum(0).ravel()).pvalue > 0.001


def test_an_image_smaller_than_a_cell_is_not_masked(build, photo):
    found = build("RandomMask", prob=1)({"img": photo(15, 64)})["img"]
    np.testing.assert_array_equal(found, photo(15, 64))


def test_jpeg_quality_includes_both_ends(build, photo):
    def results(quality, count):
        jpeg = build("RandomJPEG", quality=quality, prob=1)
        return {jpeg({"img": photo(64, 64)})["img"].tobytes() for _ in range(count)}

    assert results((70, 72), 40) == results(70, 1) | results(71, 1) | results(72, 1)


def test_blur_draws_sigma_uniformly(build):
    edge = np.zeros((1, 40, 3), np.uint8)
    edge[:, 20:] = 255
    grid = np.linspace(0.5, 3.5, 301)
    profiles = np.array([ndimage.gaussian_filter1d(edge[0, :, 0] / 1, sigma) for sigma in grid])
    blur = build("RandomGaussianBlur", sigma=(1, 3), prob=1)
    blurred = [blur({"img": edge})["img"][0, :, 0] for _ in range(300)]
    sigmas = [grid[((profiles - row) ** 2).sum(1).argmin()] for row in blurred]
    assert stats.kstest(sigmas, stats.uniform(1, 2).cdf).pvalue > 0.001


def test_safes_whole_pipeline_follows_the_reference(build, photo):
    def measure(x):
        """The colours, the share of black, and the strength of the band that the network reads."""
        band = plain.hh_band(x[None, :, 96:160, 96:160]).abs().mean()
        return [*x.mean((1, 2)), x.std(), (x == 0).float().mean(), band]

    steps = [
        build("RandomCrop", size=256),
        build("RandomFlip"),
        build("RandomRotation", degrees=180),
        build("ColorJitter", brightness=0.5, contrast=0.5, saturation=0.5),
        build("RandomMask"),
    ]
    img, found, expected = photo(230, 400), [], []
    for _ in range(300):
        results = {"img": img}
        for step in steps:
            results = step(results)
        found.append(measure(TF.to_tensor(results["img"])))
        expected.append(measure(plain.SAFE_TRAIN(Image.fromarray(img))))
    assert stats.ks_2samp(np.array(found), np.array(expected)).pvalue.min() > 0.001
