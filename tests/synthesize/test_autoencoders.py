import json
import sys

import numpy as np
import pytest
from diffusers import AutoencoderKL
from PIL import Image
from safetensors.torch import load_file, save_file

from mmsid.errors import InputError
from mmsid.models.autoencoders import RoundTrip, load_autoencoder
from tests.pictures import picture
from tests.plain_round_trip import plain_round_trip


def trip(folder, precision="fp32"):
    return RoundTrip(load_autoencoder(str(folder)), "cpu", precision)


@pytest.mark.parametrize(("precision", "mean_error"), [("fp32", 0.01), ("bf16", 3)])
def test_a_round_trip_is_diffusers_encode_and_decode(one, precision, mean_error):
    img = picture(0, 64, 80)
    expected = plain_round_trip(AutoencoderKL.from_pretrained(one), img)
    assert expected.std() > 10
    assert np.abs(trip(one, precision)(img) - expected.astype(int)).mean() < mean_error


def test_only_a_grey_image_of_a_batch_has_a_grey_fake(one):
    colour = picture(0, 64, 64)
    grey = colour[..., [0, 0, 0]]
    tinted, kept = (plain_round_trip(AutoencoderKL.from_pretrained(one), x) for x in (grey, colour))
    fakes = trip(one).batch([grey, colour])
    expected = Image.fromarray(tinted).convert("L").convert("RGB")
    assert (fakes[0] == fakes[0][..., :1]).all()
    np.testing.assert_allclose(fakes, [np.array(expected), kept], atol=1)


def test_a_pipeline_gives_the_autoencoder_in_its_vae_folder(one, tmp_path, save_autoencoder):
    save_autoencoder(tmp_path / "vae", 1)
    img = picture(0, 64, 64)
    np.testing.assert_array_equal(trip(tmp_path)(img), trip(one)(img))


def test_pickled_weights_are_refused(tmp_path, save_autoencoder):
    save_autoencoder(tmp_path, safe_serialization=False)
    with pytest.raises(InputError, match="safetensors"):
        load_autoencoder(str(tmp_path))


def test_missing_weights_are_refused_rather_than_left_random(tmp_path, save_autoencoder):
    (file,) = save_autoencoder(tmp_path).glob("*.safetensors")
    weights = {k: v.clone() for k, v in load_file(file).items() if k != "decoder.conv_out.bias"}
    save_file(weights, file)
    with pytest.raises(InputError, match=r"lack decoder\.conv_out\.bias"):
        load_autoencoder(str(tmp_path))


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"_class_name": "UNet2DModel"}))
    with pytest.raises(InputError, match="it is a UNet2DModel"):
        load_autoencoder(str(tmp_path))


def test_without_diffusers_the_extra_is_named(one, monkeypatch):
    monkeypatch.setitem(sys.modules, "diffusers", None)
    with pytest.raises(InputError, match=r"mmsid\[synthesize\]"):
        load_autoencoder(str(one))
