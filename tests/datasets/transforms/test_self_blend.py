import numpy as np
import pytest

from mmsid import InputError
from mmsid.datasets.transforms import SelfBlend
from mmsid.io.face_crops import template


def run(transform, img, seed=0, **results):
    np.random.seed(seed)
    return transform({"img": img, **results})


@pytest.mark.parametrize("background_prob", [0, 1])
def test_only_the_face_tells_the_classes_apart(photo, background_prob):
    img, transform = photo(96, 96), SelfBlend(background_prob=background_prob)
    for seed in range(20):
        real, fake = (run(transform, img, seed, self_blend=flag) for flag in (False, True))
        assert (real["gt_label"], fake["gt_label"]) == (0, 1)
        changed = (real["img"] != fake["img"]).any(2)
        assert changed[40:70, 35:60].mean() > 0.8
        assert not changed[:6].any()
        assert np.array_equal(real["img"], img) == (background_prob == 0)
    assert np.array_equal(img, photo(96, 96))


def test_without_a_dataset_it_forges_reals_by_chance(photo):
    img, transform = photo(64, 64), SelfBlend(prob=0.25, background_prob=0)
    results = [run(transform, img, seed) for seed in range(200)]
    assert 35 < sum(each["gt_label"] for each in results) < 65
    assert all(np.array_equal(each["img"], img) != each["gt_label"] for each in results)
    fake = run(SelfBlend(prob=1, background_prob=0), img, gt_label=1)
    assert fake["gt_label"] == 1
    assert np.array_equal(fake["img"], img)


def test_it_follows_the_given_points_and_removes_them(photo):
    img = photo(96, 256)
    result = run(SelfBlend(1, 0), img, face_points=template(96) + np.array([160, 0]))
    assert np.nonzero(result["img"] != img)[1].min() > 160
    assert result.keys() == {"img", "gt_label"}


@pytest.mark.parametrize("points", [np.zeros((68, 2)), np.full((5, 2), np.nan)])
def test_bad_points_are_named(photo, points):
    with pytest.raises(InputError, match="five"):
        run(SelfBlend(), photo(), face_points=points)


@pytest.mark.parametrize("name", ["prob", "background_prob"])
def test_a_bad_setting_is_named(name):
    with pytest.raises(InputError, match=f": {name} must"):
        SelfBlend(**{name: 2})
