import numpy as np
import pytest
import torch
from mmpretrain.datasets.transforms import PackInputs


@pytest.mark.parametrize(
    "variant",
    [
        lambda img: img,
        lambda img: img[3:, ::-1, ::-1],
        lambda img: img[:1, :1],
        lambda img: img[:, :1],
        lambda img: img[..., :1],
        lambda img: img[..., 0],
        lambda img: np.dstack((img, img)),
        lambda img: img / 255,
    ],
)
def test_it_equals_the_stock_transform(build, photo, variant):
    results = {"img": variant(photo(67, 90)), "gt_label": 1, "img_path": "a.png", "video": "v"}
    found = build("PackInputs", algorithm_keys=["video"])(results)
    expected = PackInputs(algorithm_keys=["video"])(results)
    torch.testing.assert_close(found["inputs"], expected["inputs"], rtol=0, atol=0)
    assert found["inputs"].is_contiguous()
    assert found["data_samples"].to_dict() == expected["data_samples"].to_dict()
