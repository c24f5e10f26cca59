import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torchvision.transforms import functional as TF

from mmsid.ops.crop import center_crop, crop_at

sizes = st.tuples(st.integers(1, 12), st.integers(1, 12))


def pixels(size):
    return np.random.default_rng(0).integers(1, 256, (*size, 3), np.uint8)


@settings(max_examples=300)
@given(sizes, sizes)
def test_center_crop_equals_torchvision(have, want):
    img = pixels(have)
    found = center_crop(img, want)
    np.testing.assert_array_equal(found, TF.center_crop(Image.fromarray(img), list(want)))
    assert found.flags.c_contiguous


@given(sizes, sizes)
def test_equal_shares_of_positions_give_each_crop_that_torchvision_can_draw(have, want):
    img = pixels(have)
    short = [max(w - h, 0) for h, w in zip(have, want, strict=True)]
    padded = np.asarray(TF.pad(Image.fromarray(img), short[::-1]))  # What pad_if_needed does.
    rows, columns = padded.shape[0] - want[0] + 1, padded.shape[1] - want[1] + 1
    for top, left, within in itertools.product(range(rows), range(columns), (0.001, 0.999)):
        found = crop_at(img, want, ((top + within) / rows, (left + within) / columns))
        np.testing.assert_array_equal(found, padded[top : top + want[0], left : left + want[1]])
