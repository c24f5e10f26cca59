import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from mmsid.io.images import read_image
from mmsid.ops.jpeg_traces import grid_votes, was_jpeg
from tests.pictures import picture, resized, through

shifts = st.integers(0, 7)


@given(st.integers(0, 99), st.integers(50, 95), shifts, shifts, st.sampled_from([0, 2]))
def test_the_grid_is_found_wherever_a_crop_moves_it(seed, quality, top, left, subsampling):
    image = through(picture(seed, 120, 150), quality=quality, subsampling=subsampling)[top:, left:]
    assert was_jpeg(image)
    assert divmod(grid_votes(image).argmax(), 8) == (-top % 8, -left % 8)


@given(st.integers(0, 999), st.integers(1, 200), st.integers(1, 200))
def test_an_uncompressed_image_of_any_size_has_no_trace(seed, height, width):
    assert not was_jpeg(picture(seed, height, width))


def test_votes_equal_a_count_block_by_block():
    image = picture(0, 47, 39)
    luma = image @ np.array([0.299, 0.587, 0.114])
    votes = np.zeros(64, int)
    for row, column in np.ndindex(5, 4):
        blocks = [luma[8 * row + y :, 8 * column + x :][:8, :8] for y, x in np.ndindex(8, 8)]
        zeros = [np.sum(abs(dctn(block, norm="ortho")) < 0.5) for block in blocks]
        votes[np.argmax(zeros)] += zeros.count(max(zeros)) == 1
    assert grid_votes(image).ravel().tolist() == votes.tolist()


@pytest.mark.parametrize(
    "image",
    [
        np.full((96, 96, 3), 200, np.uint8),
        np.broadcast_to(np.arange(200, dtype=np.uint8)[:, None], (96, 200, 3)),
        picture(0).repeat(2, 0).repeat(2, 1),
        picture(0).repeat(4, 0).repeat(4, 1),
        resized(picture(0), 384, 384),
    ],
    ids=["flat", "gradient", "doubled", "quadrupled", "enlarged"],
)
def test_other_regularities_are_not_taken_for_jpeg(image):
    assert not was_jpeg(image)


def test_traces_agree_with_the_history_of_the_corpus(corpus):
    with open(corpus / "manifest.csv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "val"]

    def found(*histories):
        paths = [corpus / row["path"] for row in rows if row["history"] in histories]
        return np.mean([was_jpeg(read_image(path)) for path in paths])

    assert found("jpeg_then_lossless") > 0.95
    assert found("lossless", "never_jpeg", "downscaled") == 0
