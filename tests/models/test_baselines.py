"""FreqNet, ResNet-50 and the frozen ViT."""

import copy

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file

from mmsid.engine.checkpoint import Checkpoint
from mmsid.errors import InputError
from mmsid.models import FreqNet, NormalizePreprocessor, ResNet50, ViT
from mmsid.ops.freqnet import drop_central_band
from tests import runs, trees

TINY_VIT = dict(name="test_vit", img_size=32)
BACKBONES = {
    "freqnet": (dict(type="mmsid.FreqNet"), 512),
    "resnet50": (dict(type="mmsid.ResNet50"), 2048),
    "frozen_vit": (dict(type="mmsid.ViT", **TINY_VIT), 64),
    "vit": (dict(type="mmsid.ViT", frozen=False, **TINY_VIT), 64),
}


def high_pass(x, axes):
    """FreqNet's filter, step by step."""
    spectrum = np.fft.fftshift(np.fft.fftn(x, axes=axes, norm="ortho"), axes)
    centre = [
        slice(n // 2 - n // 4, n // 2 + n // 4) if axis in axes else slice(None)
        for axis, n in enumerate(x.shape)
    ]
    spectrum[tuple(centre)] = 0
    return np.fft.ifftn(np.fft.ifftshift(spectrum, axes), axes=axes, norm="ortho").real


def frequency_blocks(blocks, x, filter_channels):
    def mix(conv, x):
        return np.einsum("oc,nchw->nohw", conv.weight.detach().numpy()[:, :, 0, 0], x)

    for block, stride in zip(blocks, (1, 2), strict=True):
        x = high_pass(x, (2, 3)).clip(0)[..., ::stride, ::stride]
        x = (mix(block.project, x) + block.project.bias.detach().numpy()[:, None, None]).clip(0)
        x = np.fft.fft2(high_pass(x, (1,)).clip(0) if filter_channels else x, norm="ortho")
        x = mix(block.real, x.real) + 1j * mix(block.imaginary, x.imag)
        x = np.fft.ifft2(x, norm="ortho").real.clip(0)
    return torch.from_numpy(x)


@pytest.mark.parametrize("shape", [(2, 8, 8, 12), (1, 7, 9, 14), (1, 6, 10, 7), (1, 3, 2, 1)])
@pytest.mark.parametrize("dims", [(2, 3), (1,)])
def test_the_high_pass_equals_the_complex_transform(shape, dims):
    x = torch.randn(shape, dtype=torch.float64)
    np.testing.assert_allclose(drop_central_band(x, dims), high_pass(x.numpy(), dims), atol=1e-12)


@pytest.mark.parametrize("size", [(64, 64), (67, 78)])
@torch.no_grad()
def test_freqnet_equals_its_description(size):
    net, x = FreqNet().double().eval(), torch.randn(1, 3, *size, dtype=torch.float64)
    expected = frequency_blocks(net.frequency1, x.numpy(), filter_channels=True)
    expected = net.layer1(torch.nn.functional.max_pool2d(expected, 3, 2, 1))
    expected = net.layer2(frequency_blocks(net.frequency2, expected.numpy(), filter_channels=False))
    torch.testing.assert_close(net(x)[0], expected)


def test_freqnets_frequency_blocks_ignore_autocast():
    net, x = FreqNet(), torch.randn(1, 3, 64, 64)
    with torch.autocast("cpu", torch.bfloat16):
        features, (out,) = net.frequency1(x), net(x)
    assert torch.equal(features, net.frequency1(x))
    assert out.dtype == torch.bfloat16


@pytest.mark.parametrize("name", BACKBONES)
def test_an_empty_batch_trains_and_predicts(detector, name):
    backbone, channels = BACKBONES[name]
    model = detector(
        data_preprocessor=dict(type="mmsid.NormalizePreprocessor"),
        backbone=backbone,
        head=dict(type="mmsid.SIDHead", in_channels=channels),
    )
    empty = {"inputs": torch.empty(0, 3, 64, 64, dtype=torch.uint8), "data_samples": []}
    model(**model.data_preprocessor(empty, True), mode="loss")["loss"].backward()
    assert not any(p.grad.any() for p in model.parameters() if p.requires_grad)
    assert all(buffer.isfinite().all() for buffer in model.buffers())
    with torch.no_grad():
        assert model.eval().test_step(empty) == []


def test_normalisation_equals_torchvision(batch):
    data = batch([0, 1])
    expected = torchvision.models.ResNet50_Weights.IMAGENET1K_V1.transforms(
        crop_size=64, resize_size=64
    )(data["inputs"])
    torch.testing.assert_close(NormalizePreprocessor()(data)["inputs"], expected)


@torch.no_grad()
def test_resnet50_equals_torchvisions_with_its_weights(tmp_path):
    reference, x = torchvision.models.resnet50().eval(), torch.randn(1, 3, 64, 64)
    torch.save(reference.state_dict(), tmp_path / "weights.pth")
    ours = ResNet50(tmp_path / "weights.pth").eval()
    ours.init_weights()
    found = reference.fc(ours(x)[0].mean((2, 3)))
    torch.testing.assert_close(found, reference(x), rtol=1e-3, atol=1e-3)


@torch.no_grad()
def test_a_vit_equals_timms_with_its_weights(tmp_path):
    reference, x = timm.create_model("test_vit", img_size=32).eval(), torch.randn(2, 3, 32, 32)
    save_file(reference.state_dict(), tmp_path / "weights.safetensors")
    ours = ViT(**TINY_VIT, pretrained=tmp_path / "weights.safetensors")
    ours.init_weights()
    torch.testing.assert_close(reference.head(ours(x)[0]), reference(x))


def test_dinov2_gives_what_transformers_gives(photo):
    ours = ViT(img_size=70, pretrained="facebook/dinov2-small")
    try:
        ours.init_weights()
    except InputError as error:
        if "Cannot download" not in str(error):
            raise
        pytest.skip("facebook/dinov2-small cannot be downloaded")
    image = torch.from_numpy(photo(70, 70)).permute(2, 0, 1)
    (token,) = ours(NormalizePreprocessor()({"inputs": [image]})["inputs"])
    # From pooler_output of Dinov2Model in transformers 5.27.1.
    expected = [1.0794, 0.2227, 3.2692, 1.6208, 0.8376, -1.8854]
    assert token[0, :6].tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("frozen", [True, False])
def test_frozen_means_no_gradients_and_evaluation_mode(frozen):
    vit = ViT(**TINY_VIT, frozen=frozen)
    for net in (vit, torch.nn.Sequential(copy.deepcopy(vit)).eval().train()[0]):
        assert {module.training for module in net.modules()} == {not frozen}
        assert {parameter.requires_grad for parameter in net.parameters()} == {not frozen}


def test_two_ranks_train_the_probes_head_alone(tmp_path):
    weights = timm.create_model("test_vit", img_size=32, num_classes=0).state_dict()
    save_file(weights, tmp_path / "weights.safetensors")
    data = trees.plain(tmp_path / "data", count=1)
    (data / "train/fake/empty.png").touch()  # A batch of its own.
    options = {f"model.backbone.{name}": value for name, value in TINY_VIT.items()} | {
        "model.backbone.pretrained": tmp_path / "weights.safetensors",
        "model.head.in_channels": 64,
        "train_dataloader.batch_size": 1,
        "train_dataloader.num_workers": 0,
        "train_dataloader.dataset.benchmarks": None,
        "train_dataloader.dataset.pipeline.3.size": 32,
        "train_cfg.max_epochs": 2,
    }
    arguments = ["--data-root", data, "--work-dir", tmp_path, "--no-validate", "--cfg-options"]
    settings = [f"{key}={value}" for key, value in options.items()]
    runs.tool("dist_train.sh", "linear_probe_progan4", 2, *arguments, *settings)
    first, last = (Checkpoint.read(tmp_path / f"epoch_{n}.pth").weights for n in (1, 2))
    assert all(torch.equal(last[f"backbone.vit.{key}"], value) for key, value in weights.items())
    assert not torch.equal(first["head.fc.weight"], last["head.fc.weight"])


@pytest.mark.parametrize("source", [True, "test_vit.r160_in1k", "facebook/dinov2-small"])
def test_only_init_weights_downloads_and_a_failure_says_what_to_do(monkeypatch, source):
    def offline(*_, **__):
        raise ConnectionError("offline")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr("timm.models._builder.load_pretrained", offline)
    vit = ViT(**TINY_VIT, pretrained=source)
    with pytest.raises(InputError, match=r"Cannot download.*pretrained=FILE"):
        vit.init_weights()


@pytest.mark.parametrize(
    ("content", "message"), [(None, "no file"), (b"junk", "damaged"), ({}, "does not fit")]
)
def test_a_bad_file_of_weights_is_named(tmp_path, content, message):
    path = tmp_path / "weights.pth"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        torch.save({"norm.weight": torch.ones(3)}, path)
    with pytest.raises(InputError, match=message) as raised:
        ViT(**TINY_VIT, pretrained=path).init_weights()
    assert str(path) in str(raised.value)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("name", "hf-hub:timm/test_vit.r160_in1k"),
        ("name", "local-dir:weights"),
        ("name", "test_vit.r160_in1k"),
        ("name", "resnet50"),
        ("img_size", 40),
        ("img_size", 16 * 1000),
        ("pretrained", 1.5),
    ],
)
def test_a_bad_vit_setting_is_named_on_construction(setting, value):
    with pytest.raises(InputError, match=f"ViT: {setting}"):
        ViT(**TINY_VIT | {setting: value})


def test_a_vit_names_the_crop_that_it_takes():
    with pytest.raises(InputError, match="32x32 crops, not 64x48"):
        ViT(**TINY_VIT)(torch.zeros(1, 3, 48, 64))


@pytest.mark.parametrize(
    ("setting", "value"), [("mean", (124, 116, 104)), ("mean", 0.5), ("std", (0.2, 0.2, 0))]
)
def test_a_bad_normalisation_is_named(setting, value):
    with pytest.raises(InputError, match=f"NormalizePreprocessor: {setting}"):
        NormalizePreprocessor(**{setting: value})
