import numpy as np
import pytest
from PIL import Image
from torchvision import transforms

from mmsid.errors import InputError
from mmsid.ops.resize import INTERPOLATIONS


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize("size", [(40, 56), (150, 90), (67, 81)])
def test_it_equals_torchvision_on_a_pillow_image(build, photo, size, interpolation):
    view = photo(67, 81)[:, ::-1]
    expected = transforms.Resize(size, transforms.InterpolationMode(interpolation))
    results = build("Resize", size=list(size), interpolation=interpolation)({"img": view})
    np.testing.assert_array_equal(results["img"], expected(Image.fromarray(view)))
    assert results["img_shape"] == size
    assert results["img"].flags.c_contiguous
    assert results["img"].flags.writeable


def test_one_number_gives_a_square(build, photo):
    assert build("Resize", size=32)({"img": photo(64, 80)})["img"].shape == (32, 32, 3)


def test_boxes_are_not_left_behind(build, photo):
    with pytest.raises(InputError, match="gt_bboxes"):
        build("Resize", size=32)({"img": photo(64, 64), "gt_bboxes": np.zeros((0, 4))})


@pytest.mark.parametrize(
    ("setting", "value"), [("size", 0), ("size", (1, 2, 3)), ("interpolation", "area")]
)
def test_a_bad_setting_is_named_on_construction(build, setting, value):
    with pytest.raises(InputError, match=f"Resize: {setting}"):
        build("Resize", **{"size": 32, setting: value})
