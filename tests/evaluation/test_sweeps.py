"""Each version against Pillow or SciPy at work on the whole image."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance
from scipy import ndimage

from mmsid import InputError
from mmsid.errors import ImageError
from mmsid.evaluation.sweeps import SWEEPS, select, versions
from mmsid.ops.perturb import webp_round_trip
from mmsid.scoring.card import Card, Step

CARD = Card("images", (Step((64, 64)),))


def made(img, names, seed=0, card=CARD, crop=CARD.size):
    return [each for each, _ in versions(img, select(names), card.prepare, crop, seed)][1:]


def saved(format):
    def oracle(image, quality):
        image.save(file := io.BytesIO(), format, quality=quality)
        return Image.open(file)

    return oracle


def blurred(image, sigma):
    pixels = np.asarray(image, float)
    return ndimage.gaussian_filter(pixels, (sigma, sigma, 0), mode="mirror", truncate=3).round()


@pytest.mark.parametrize(
    ("name", "oracle", "tolerance"),
    [
        ("jpeg", saved("JPEG"), 0),
        ("webp", saved("WEBP"), 0),
        ("blur", blurred, 2),
        ("sharpness", lambda image, factor: ImageEnhance.Sharpness(image).enhance(factor), 0),
        ("brightness", lambda image, factor: ImageEnhance.Brightness(image).enhance(factor), 1),
        ("colour", lambda image, factor: ImageEnhance.Color(image).enhance(factor), 2),
    ],
)
def test_a_version_is_the_crop_of_the_perturbed_upload(photo, name, oracle, tolerance):
    img = photo(203, 250)
    for strength, ours in zip(select([name])[0].strengths, made(img, [name]), strict=True):
        theirs, _ = CARD.prepare(np.asarray(oracle(Image.fromarray(img), strength)))
        assert np.abs(ours.astype(int) - theirs).max() <= tolerance, strength


@given(st.integers(40, 230), st.integers(40, 230))
def test_the_surroundings_give_the_very_crop_that_the_whole_image_does(height, width):
    img = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    names = ["jpeg", "blur", "sharpness", "brightness", "colour"]
    assert np.array_equal(made(img, names), made(img, names, crop=None))


def test_rescaling_changes_the_size_and_may_leave_the_crop_to_pad(photo):
    img = photo(100, 100)
    _, half, *_, double = versions(img, select(["rescale"]), CARD.prepare, CARD.size, 0)
    image = Image.fromarray(img)
    oracles = image.reduce(2), image.resize((200, 200), Image.Resampling.BILINEAR)
    for (ours, padded), oracle in zip((half, double), oracles, strict=True):
        assert np.abs(ours.astype(int) - CARD.prepare(np.asarray(oracle))[0]).max() <= 1
        assert padded == (oracle.width < 64)


def test_a_model_that_resizes_gets_the_perturbation_before_its_resize(photo):
    card, img = Card("images", (Step((32, 32), "bilinear"),)), photo(200, 200)
    oracle = saved("JPEG")(Image.fromarray(img), 30).resize((32, 32), Image.Resampling.BILINEAR)
    assert np.array_equal(made(img, ["jpeg"], card=card, crop=None)[-1], oracle)


def test_noise_has_its_deviation_and_no_bias():
    grey = np.full((64, 64, 3), 128, np.uint8)
    for deviation, noisy in zip(select(["noise"])[0].strengths, made(grey, ["noise"]), strict=True):
        assert noisy.std() == pytest.approx(255 * deviation, rel=0.04)
        assert noisy.mean() == pytest.approx(128, abs=8 * deviation)


@pytest.mark.parametrize("patch", [2, 16])
def test_a_mask_blackens_its_share_of_whole_cells(patch):
    masks = made(np.full((101, 99, 3), 9, np.uint8), [f"mask{patch}"])
    for ratio, masked in zip((0.1, 0.25, 0.5, 0.75, 0.9), masks, strict=True):
        cells = masked.reshape(64 // patch, patch, 64 // patch, -1).mean((1, 3))
        assert set(cells.flat) == {0, 9}
        assert (cells == 0).sum() == int(cells.size * ratio)


def test_draws_follow_the_seed_and_the_image_and_no_other_sweep(photo):
    img, names = photo(64, 64) // 2 + 1, ["noise", "mask4"]
    first = made(img, names)
    assert np.array_equal(first[-5:], made(img, ["mask4"]))
    assert not any(map(np.array_equal, first, made(img, names, seed=1)))
    assert not np.array_equal(first[-1] == 0, made(img + 1, names)[-1] == 0)


def test_the_papers_strengths_are_covered():
    strengths = {sweep.name: set(sweep.strengths) for sweep in SWEEPS}
    papers = {"jpeg": {70, 100}, "blur": {0.5, 1, 2}, "noise": {1e-4**0.5}, "sharpness": {2}}
    papers |= {"brightness": {1.5}, "colour": {2}}
    papers |= {f"mask{d}": {0.1, 0.25, 0.5, 0.75, 0.9} for d in (2, 4, 8, 16, 32, 64)}
    assert all(strengths[name] >= wanted for name, wanted in papers.items())


def test_sweeps_are_chosen_by_name():
    assert [sweep.name for sweep in select(["Color", "JPEG", "jpeg"])] == ["jpeg", "colour"]
    assert len(select(["mask"])) == 6
    for names in (["jpeg", "jpg"], []):
        with pytest.raises(InputError, match="Choose from: jpeg, webp"):
            select(names)


def test_an_image_too_long_for_webp_is_an_error_of_that_image():
    with pytest.raises(ImageError, match="16383"):
        webp_round_trip(np.zeros((1, 16384, 3), np.uint8), 80)
