import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsid.ops.correlation import local_correlation
from tests.correlation_loop import correlation_loop


@pytest.mark.filterwarnings("error")
@given(
    window=st.integers(2, 6),
    extra=st.tuples(st.integers(0, 9), st.integers(0, 9)),
    levels=st.sampled_from([1, 2, 256]),
    seed=st.integers(0, 99),
)
def test_the_map_is_algorithm_1_with_nan_where_that_is_undefined(window, extra, levels, seed):
    grey = 255 - np.random.default_rng(seed).integers(levels, size=np.add(extra, window))
    ours = local_correlation(grey.astype(np.uint8), window)
    np.testing.assert_allclose(ours, correlation_loop(grey, window), atol=1e-12, strict=True)


def test_a_photograph_at_the_papers_window(photo):
    grey = photo(40, 56)[..., 1]
    np.testing.assert_allclose(local_correlation(grey), correlation_loop(grey, 2), atol=1e-12)
