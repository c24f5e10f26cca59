import json

import numpy as np
import pytest
import pywt
import scipy.fft
import torch
from mmengine.registry import MODELS
from scipy import ndimage

from mmsid.errors import InputError
from tests import plain

KINDS = ["Pixel", "DWT", "FFT", "DCT", "Edge", "NPR"]
kinds = pytest.mark.parametrize("kind", KINDS)


def build(kind, **settings):
    return MODELS.build(dict(type=f"mmsid.{kind}Preprocessor", **settings))


@pytest.fixture(scope="module")
def images(photo):
    return torch.from_numpy(photo(134, 90)).reshape(2, 67, 90, 3).permute(0, 3, 1, 2).contiguous()


def feature(images, kind, **settings):
    return build(kind, **settings)({"inputs": images})["inputs"]


def fft(x, cutoff):
    i, j = np.ix_(*(abs(np.fft.fftfreq(side)) for side in x.shape))
    return np.fft.ifft2(np.fft.fft2(x) * ((i >= cutoff) | (j >= cutoff))).real


def dct(x, delta):
    return scipy.fft.idctn(scipy.fft.dctn(x) * (np.indices(x.shape).sum(0) >= delta))


@pytest.mark.parametrize(
    ("kind", "settings", "oracle"),
    [
        ("Pixel", {}, lambda x: x),
        ("DWT", dict(enlarge=False), lambda x: pywt.dwt2(x, "bior1.3")[1][2]),
        ("DWT", dict(wavelet="db4", band="ll", enlarge=False), lambda x: pywt.dwt2(x, "db4")[0]),
        ("FFT", {}, lambda x: fft(x, 1 / 4)),
        ("FFT", dict(cutoff=1 / 8, relu=True), lambda x: fft(x, 1 / 8).clip(0)),
        ("DCT", {}, lambda x: dct(x, 128)),
        ("DCT", dict(delta=9), lambda x: dct(x, 9)),
        ("Edge", {}, lambda x: np.hypot(*(ndimage.sobel(x, a, mode="mirror") for a in (0, 1)))),
        ("Edge", dict(operator="Laplace"), lambda x: ndimage.laplace(x, mode="mirror")),
        (
            "Edge",
            dict(operator="laplace8"),
            lambda x: 9 * (ndimage.uniform_filter(x, mode="mirror") - x),
        ),
    ],
)
def test_each_setting_gives_its_feature(images, kind, settings, oracle):
    expected = [[oracle(plane / 255) for plane in image] for image in images.numpy()]
    np.testing.assert_allclose(feature(images, kind, **settings), expected, atol=5e-6)


@pytest.mark.parametrize("wavelet", ["bior1.3", "haar", "db4", "db38"])  # db38's band is taller.
def test_the_enlarged_band_equals_the_reference(images, wavelet):
    expected = plain.hh_band(images / 255, wavelet)
    torch.testing.assert_close(feature(images, "DWT", wavelet=wavelet), expected, rtol=0, atol=2e-6)


@kinds
def test_autocast_does_not_reach_the_feature(images, kind):
    with torch.autocast("cpu", torch.bfloat16):
        found = feature(images, kind)
    assert found.dtype == torch.float32
    assert torch.equal(found, feature(images, kind))


@kinds
@pytest.mark.cuda
def test_the_gpu_computes_the_same_fp32_feature(images, kind):
    with torch.autocast("cuda"), torch.backends.cudnn.flags(enabled=True, allow_tf32=True):
        found = build(kind).to("cuda")({"inputs": images})["inputs"]
    assert found.is_cuda
    torch.testing.assert_close(found.cpu(), feature(images, kind), rtol=0, atol=5e-6)


@kinds
def test_lists_layouts_and_bgr_give_the_same_feature(images, kind):
    expected, original = feature(images, kind), images.clone()
    torch.testing.assert_close(feature(list(images), kind), expected)
    torch.testing.assert_close(
        feature(images.to(memory_format=torch.channels_last), kind), expected
    )
    torch.testing.assert_close(feature(images.flip(1), kind, to_rgb=True), expected)
    assert torch.equal(images, original)


@kinds
def test_settings_rebuild_the_preprocessor_and_weights_hold_nothing(images, kind):
    own = {"DWT": dict(band="LH"), "FFT": dict(relu=True), "DCT": dict(delta=3)}.get(kind, {})
    preprocessor = build(kind, **own)
    settings = json.loads(json.dumps(preprocessor.settings))
    rebuilt = MODELS.build(settings | {"type": f"mmsid.{settings['type']}"})
    assert torch.equal(rebuilt({"inputs": images})["inputs"], feature(images, kind, **own))
    assert not preprocessor.state_dict()


def test_settings_include_the_defaults():
    expected = dict(type="DWTPreprocessor", wavelet="bior1.3", band="HH", enlarge=True)
    assert build("DWT").settings == expected


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x / 255, "uint8"),
        (lambda x: x.permute(0, 2, 3, 1), r"\(N, 3, H, W\)"),
        (lambda x: x[0], r"\(N, 3, H, W\)"),
        (lambda x: [x[0], x[1, :, 1:]], "crop"),
    ],
)
def test_a_wrong_batch_is_refused(images, spoil, message):
    with pytest.raises(InputError, match=message):
        feature(spoil(images), "DWT")


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("DWT", "wavelet", "morl"),
        ("DWT", "band", "cD"),
        ("FFT", "cutoff", 4),
        ("DCT", "delta", -1),
        ("Edge", "operator", "canny"),
    ],
)
def test_a_bad_setting_is_named(kind, name, value):
    with pytest.raises(InputError, match=f"{kind}Preprocessor: {name}"):
        build(kind, **{name: value})


def test_mixup_is_refused_and_not_ignored(detector):
    with pytest.raises(InputError, match="train_cfg"):
        detector(train_cfg=dict(augments=[dict(type="Mixup", alpha=0.2)]))
