import numpy as np
import pytest

from mmsid.io.face_crops import template
from mmsid.ops.blend import Look, Patch, blend, face_mask, restyle

POINTS = template(128)


def test_the_default_look_changes_nothing(photo):
    assert np.array_equal(restyle(photo(), Look()), photo())


def test_colours_saturate_and_do_not_wrap():
    img = np.array([[(0, 100, 250)]], np.uint8)
    assert restyle(img, Look(gain=1.25, offsets=(5, 7, 9))).tolist() == [[[0, 100, 255]]]


def test_detail_is_lost_or_gained(photo):
    looks = (Look(shrink=3), Look(), Look(sharpen=1))
    less, same, more = (
        np.abs(np.diff(restyle(photo(), k).astype(int), axis=0)).mean() for k in looks
    )
    assert less < same < more


def test_the_mask_covers_the_points_and_fades_before_the_border():
    mask = face_mask((128, 128), POINTS, Patch(opacity=0.8))
    x, y = POINTS.round().astype(int).T
    assert mask[y, x] == pytest.approx(0.8, abs=0.01)
    assert not mask[[0, -1]].any()
    assert not mask[:, [0, -1]].any()
    assert np.abs(np.diff(mask)).max() < 0.25


def test_the_mask_turns_with_the_points():
    patch = Patch(size=(0.7, 1.1), ripples=[(0.1, 1), (0.05, 2)])
    turned = face_mask((128, 128), np.column_stack([POINTS[:, 1], 127 - POINTS[:, 0]]), patch)
    upright = face_mask((128, 128), POINTS, patch)
    assert np.abs(turned - np.rot90(upright)).max() < 0.25 < np.abs(turned - upright).max()


def test_the_copy_moves_inside_the_mask_and_the_rest_stays(photo):
    img, eyes_to_mouth = photo(128, 128), np.hypot(*(POINTS[3:].mean(0) - POINTS[:2].mean(0)))
    patch = Patch(shift=(3 / eyes_to_mouth, 0))
    forged, mask = blend(img, 255 - img, POINTS, patch), face_mask(img.shape, POINTS, patch)
    for place, expected in ((mask == 0, img), (mask > 0.999, np.roll(255 - img, 3, axis=1))):
        assert place.sum() > 1000
        assert np.array_equal(forged[place], expected[place])
