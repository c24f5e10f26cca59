import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmsid.faces.align import align, similarity
from mmsid.io.face_crops import template


def umeyama(source, target):
    """The least-squares similarity by the singular value decomposition."""
    a, b = source - source.mean(0), target - target.mean(0)
    u, values, vt = np.linalg.svd(b.T @ a)
    signs = np.array([1, np.sign(np.linalg.det(u @ vt))])
    linear = (u * signs) @ vt * (values @ signs) / (a**2).sum()
    return np.column_stack([linear, target.mean(0) - linear @ source.mean(0)])


@given(st.integers(0, 10**6))
def test_the_fit_is_umeyamas(seed):
    source, target = np.random.default_rng(seed).uniform(0, 500, (2, 5, 2))
    np.testing.assert_allclose(similarity(source, target), umeyama(source, target), atol=1e-6)


@given(st.floats(-180, 180), st.floats(0.5, 1.5))
def test_a_turned_face_comes_back_on_the_template(photo, degrees, scale):
    face = cv2.GaussianBlur(photo(112, 112), None, 2)
    turn = cv2.getRotationMatrix2D((56, 56), degrees, scale) + np.array([(0, 0, 90), (0, 0, 70)])
    points = template(112) @ turn[:, :2].T + turn[:, 2]
    crop, placed = align(cv2.warpAffine(face, turn, (300, 260)), points, 112)
    np.testing.assert_allclose(placed, template(112), atol=1e-6)
    assert np.abs(crop.astype(int) - face)[4:-4, 4:-4].mean() < 1.5


def test_what_lies_beyond_the_frame_is_black():
    crop, _ = align(np.full((200, 200, 3), 255, np.uint8), template(100) - (20, 0), 100)
    assert not crop[:, :20].any()
    assert crop[:, 20:].all()
