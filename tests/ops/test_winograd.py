import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from mmsid.ops.winograd import use_winograd

pytestmark = pytest.mark.skipif(not torch.backends.nnpack.is_available(), reason="needs NNPACK")


@given(st.integers(1, 3), st.integers(1, 20), st.integers(1, 20))
@torch.no_grad()
def test_it_equals_the_direct_convolutions(count, height, width):
    torch.manual_seed(0)
    direct = nn.Sequential(
        nn.Conv2d(3, 64, 3, padding=1),
        nn.Conv2d(64, 72, 3, padding=1),
        nn.Conv2d(72, 64, 3, padding=1, bias=False),
        nn.Conv2d(64, 64, 3, padding=1, padding_mode="replicate"),
        nn.Conv2d(64, 64, 3, stride=2, padding=1),
    )
    fast = copy.deepcopy(direct)
    assert use_winograd(fast)
    assert ["forward" in vars(conv) for conv in fast] == [False, True, True, False, False]
    x = torch.randn(count, 3, height, width)
    torch.testing.assert_close(fast(x), direct(x), rtol=0, atol=1e-5)
