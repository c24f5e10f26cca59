import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid.evaluation.audit.fingerprints import fingerprint
from mmsid.evaluation.audit.leaks import MAX_DISTANCE, find_copies
from tests.pictures import picture, resized, through


def match(later, earlier):
    sides = ([list(fingerprint(image)) for image in side] for side in (later, earlier))
    return find_copies(*(np.array(side, np.uint8) for side in sides)).tolist()


def grey(values):
    return np.broadcast_to(np.uint8(values)[..., None], (128, 128, 3)).copy()


def disc(radius):
    return grey(255 * (np.hypot(*np.mgrid[-63.5:64, -63.5:64]) < radius))


@given(st.integers(0, 4), st.integers(64, 400), st.integers(64, 400), st.integers(60, 95))
def test_a_resized_and_recompressed_copy_is_matched(photo, which, width, height, quality):
    originals = [photo(), *(picture(seed, 160, 128) for seed in range(4))]
    copy = through(resized(originals[which], width, height), quality=quality)
    assert match([copy, picture(9)], originals) == [which, -1]


def test_flat_and_plain_images_match_only_their_exact_copies():
    ramp = np.arange(128)
    first = [grey(0), grey(255), grey(ramp), disc(40), grey(100 + picture(0, 128, 128)[..., 0] % 2)]
    second = [grey(1), grey(ramp + 9), grey(2 * ramp), disc(42)]
    assert match(second, first) == [-1] * 4
    assert match(first, first) == [-1, -1, 2, 3, -1]


@pytest.mark.parametrize("alike", ["frame", "layout", "neighbour"])
def test_merely_similar_images_do_not_match(photo, alike):
    def make(seed):
        if alike == "neighbour":
            return photo()[:200, 7 * seed :][:, :200]
        if alike == "layout":
            return np.uint8(0.6 * disc(50) + 0.4 * picture(seed, 128, 128))
        return np.pad(picture(seed, 64, 64), ((32, 32), (32, 32), (0, 0)), constant_values=255)

    assert match([make(seed) for seed in range(4)], [make(s) for s in range(4, 8)]) == [-1] * 4


def test_the_search_agrees_with_comparing_every_pair():
    rng = np.random.default_rng(0)
    earlier = rng.integers(2, size=(3000, 256), dtype=np.uint8)
    later = earlier[:300] ^ (rng.random((300, 256)) < np.linspace(0, 0.15, 300)[:, None])
    distances = np.array([(earlier != row).sum(axis=1) for row in later])
    expected = np.where(distances.min(axis=1) <= MAX_DISTANCE, distances.argmin(axis=1), -1)
    found = find_copies(np.packbits(later, axis=1), np.packbits(earlier, axis=1))
    assert 100 < np.sum(expected >= 0) < 200
    assert found.tolist() == expected.tolist()


def test_thousands_of_copies_of_one_picture_are_each_matched():
    same = np.full((30_000, 32), 7, np.uint8)
    assert (find_copies(same, same) >= 0).all()
