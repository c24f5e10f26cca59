"""Xception against timm's, and where its first weights come from."""

import pytest
import timm
import torch
from mmengine.config import Config

from mmsid import InputError
from mmsid.engine.checkpoint import Checkpoint, describe
from mmsid.models import Xception
from tests import plain


@pytest.fixture(scope="module")
def reference():
    return plain.seed_weights(plain.xception())


@pytest.fixture(scope="module")
def acmf(detector):
    return detector(
        data_preprocessor=dict(type="mmsid.MFRPreprocessor"),
        backbone=dict(type="mmsid.Xception"),
        head=dict(type="mmsid.SIDHead", in_channels=2048),
    )


@pytest.fixture
def downloads(monkeypatch, reference):
    """Stands in for timm's download. Put an error in it to have that raised."""
    calls, create = [], timm.create_model

    def create_model(name, pretrained=False, **options):
        if not pretrained:
            return create(name, **options)
        if calls and isinstance(calls[0], Exception):
            raise calls[0]
        calls.append(name)
        return reference

    monkeypatch.setattr(timm, "create_model", create_model)
    return calls


def has_weights_of(backbone, reference):
    theirs = reference.state_dict()
    return all(torch.equal(value, theirs[name]) for name, value in backbone.state_dict().items())


@torch.no_grad()
def test_the_authors_checkpoint_scores_as_the_reference(acmf, reference, batch, tmp_path):
    names = {"fc.weight": "last_linear.weight", "fc.bias": "last_linear.bias"}
    state = {f"module.{names.get(k, k)}": value for k, value in reference.state_dict().items()}
    torch.save({"model": state}, tmp_path / "theirs.pth")
    checkpoint = Checkpoint.read(tmp_path / "theirs.pth")
    assert not checkpoint.is_authors_npr
    checkpoint.load_into(acmf)
    data = batch([0, 1], size=75)
    found = [sample.pred_logit for sample in acmf.eval().test_step(data)]
    assert found == pytest.approx(reference(data["inputs"] / 255).diff()[:, 0].tolist(), abs=1e-5)


@pytest.mark.parametrize("bf16", [False, True])
def test_a_batch_of_only_broken_images_changes_nothing(acmf, batch, bf16):
    before = {name: value.clone() for name, value in acmf.named_buffers() if "running" in name}
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        loss = acmf.train()(**acmf.data_preprocessor(batch([]), True), mode="loss")["loss"]
        assert acmf.eval().test_step(batch([])) == []
    slopes = torch.autograd.grad(loss, list(acmf.parameters()))
    assert loss == 0
    assert not any(slope.any() for slope in slopes)
    assert all(torch.equal(acmf.get_buffer(name), value) for name, value in before.items())


def test_weights_fit_with_any_mfr_or_none_but_with_no_other_feature(detector, tmp_path):
    def model(kind, **settings):
        return detector(data_preprocessor=dict(type=f"mmsid.{kind}Preprocessor", **settings))

    models = [model("MFR"), model("MFR", d=25, r=0.5), model("Pixel")]
    for trained in models:
        content = {"meta": describe(trained, Config()), "state_dict": trained.state_dict()}
        checkpoint = Checkpoint(tmp_path, content, content["state_dict"], content["meta"])
        for tested in models:
            checkpoint.load_into(tested)
        with pytest.raises(InputError, match="trained on the feature"):
            checkpoint.load_into(model("DWT"))


def test_only_initialising_downloads(downloads, reference):
    backbone = Xception(pretrained=True)
    assert not downloads
    backbone.init_weights()
    assert downloads == ["legacy_xception"]
    assert has_weights_of(backbone, reference)


def test_offline_the_message_gives_both_ways_on(downloads):
    downloads.append(OSError("no route"))
    with pytest.raises(InputError, match=r"Fetch https://\S+pth .*=FILE.*pretrained=False"):
        Xception(pretrained=True).init_weights()


def test_a_local_file_takes_the_downloads_place(downloads, reference, tmp_path):
    path = tmp_path / "imagenet.pth"
    backbone = Xception(pretrained=str(path))
    with pytest.raises(InputError, match="there is no file"):
        backbone.init_weights()
    path.write_text("not weights")
    with pytest.raises(InputError, match="damaged"):
        backbone.init_weights()
    torch.save({"other.weight": torch.ones(1)}, path)
    with pytest.raises(InputError, match="does not fit"):
        backbone.init_weights()
    # Weights from before PyTorch counted a norm's batches.
    torch.save({k: v for k, v in reference.state_dict().items() if "tracked" not in k}, path)
    backbone.init_weights()
    assert has_weights_of(backbone, reference)
    assert not downloads


@torch.no_grad()
def test_an_exported_network_has_no_dilation(acmf):
    graph = torch.export.export(acmf.backbone.conv3.eval(), (torch.rand(1, 1024, 3, 3),)).graph
    assert "[2, 2]" not in str(graph)
