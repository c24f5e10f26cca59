import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid.ops.regions import overlap, top_region


@given(seed=st.integers(0, 999), likeness=st.floats(0, 5))
def test_the_overlap_is_that_of_the_highest_tenths(seed, likeness):
    a, noise = np.random.default_rng(seed).random((2, 20, 30))
    b = likeness * a + noise
    first, second = (set(np.argsort(each, axis=None)[-60:]) for each in (a, b))
    assert set(np.flatnonzero(top_region(a))) == first
    assert overlap(a, b) == pytest.approx(100 * len(first & second) / len(first | second))


def test_a_flat_map_has_no_overlap():
    assert overlap(np.zeros((9, 9)), np.arange(81.0).reshape(9, 9)) is None
