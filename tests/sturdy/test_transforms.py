import io

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmsid import InputError
from mmsid.datasets import transforms
from mmsid.scoring.graph import _middle


@given(st.integers(1, 40), st.integers(1, 40), st.integers(40, 90))
def test_mirror_padding_is_opencvs_in_the_pipeline_and_in_the_graph(photo, height, width, size):
    img, top, left = photo(height, width), (size - height) // 2, (size - width) // 2
    borders = (top, size - height - top, left, size - width - left)
    expected = cv2.copyMakeBorder(img, *borders, cv2.BORDER_REFLECT)
    results = transforms.CenterCrop(size, "mirror")({"img": img})
    assert np.array_equal(results["img"], expected)
    assert results["padded"] == (min(height, width) < size)
    graph = _middle(_middle(torch.from_numpy(img)[None], 1, size, "mirror"), 2, size, "mirror")
    assert np.array_equal(graph[0], expected)


@pytest.mark.parametrize(("order", "step"), [("rgb", 1), ("bgr", -1)])
def test_webp_is_pillows_in_either_channel_order(photo, order, step):
    Image.fromarray(photo()).save(file := io.BytesIO(), "WEBP", quality=70)
    found = transforms.RandomWebP(70, 1, order)({"img": photo()[..., ::step].copy()})["img"]
    assert np.array_equal(found[..., ::step], Image.open(file))


def outcomes(transform, img):
    np.random.seed(0)
    return {transform({"img": img})["img"].tobytes() for _ in range(30)}


def test_a_quarter_turn_is_any_of_the_three(photo):
    image = Image.fromarray(photo(8, 12))
    turned = {image.rotate(angle, expand=True).tobytes() for angle in (90, 180, 270)}
    assert outcomes(transforms.RandomQuarterTurn(1), photo(8, 12)) == turned


def test_a_rescale_draws_among_pillows_filters(photo):
    image, filters = (
        Image.fromarray(photo(40, 80)),
        (Image.Resampling.BOX, Image.Resampling.LANCZOS),
    )
    expected = {image.resize((60, 30), each).tobytes() for each in filters}
    assert (
        outcomes(transforms.RandomRescale(0.75, 1, ("box", "lanczos")), photo(40, 80)) == expected
    )


@pytest.mark.parametrize(
    ("kind", "bad"),
    [("CenterCrop", {"padding": "wrap"}), ("RandomRescale", {"interpolations": "box"})],
)
def test_a_bad_setting_is_named(kind, bad):
    with pytest.raises(InputError, match=f"{kind}: {next(iter(bad))}"):
        getattr(transforms, kind)(**bad)
