"""The whole model against the reference, from file to score and from batch to gradient."""

import pytest
import torch
import torch.nn.functional as F
from mmengine.dataset import Compose, default_collate
from mmengine.optim import OptimWrapper
from PIL import Image
from torchvision.transforms.functional import normalize

from tests import plain

SIZES = [(256, 256), (301, 259), (263, 517), (101, 150), (64, 300)]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
methods = pytest.mark.parametrize("method", ["safe", "npr"])
precisions = pytest.mark.parametrize("bf16", [False, True], ids=["fp32", "bf16"])
devices = pytest.mark.parametrize("device", DEVICES)


@pytest.fixture(autouse=True)
def _no_tf32():
    """Compare in true fp32: cuDNN's default rounds convolutions to ten bits."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.fixture(scope="module")
def files(photo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sizes")
    paths = [folder / f"{i}.{'jpg' if i % 2 else 'png'}" for i in range(len(SIZES))]
    for path, size in zip(paths, SIZES, strict=True):
        Image.fromarray(photo(*size)).save(path)
    return paths


def load(paths):
    steps = ("mmsid.LoadImage", "mmsid.CenterCrop", "mmpretrain.PackInputs")
    pipeline = Compose([dict(type=step) for step in steps])
    return default_collate([pipeline({"img_path": path}) for path in paths])


def reference_logits(reference, method, images):
    x = images / 255
    return reference(
        normalize(x, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)) if method == "npr" else x
    )


def logits_of(samples):
    return torch.tensor([sample.pred_logit for sample in samples])


def assert_scores_match(ours, reference, method, paths):
    pipeline = plain.SAFE_TEST if method == "safe" else plain.NPR_TEST
    with torch.no_grad():
        logits = reference(torch.stack([plain.load(path, pipeline) for path in paths]))
    expected = logits.softmax(1)[:, 1] if method == "safe" else logits[:, 0].sigmoid()
    log_odds = logits.diff()[:, 0] if method == "safe" else logits[:, 0]
    assert log_odds.std() > 0.01, "the weights must tell the images apart"
    for folded in (True, False):
        with torch.set_grad_enabled(not folded):
            samples = ours.test_step(load(paths))
        scores = torch.stack([sample.pred_score[1] for sample in samples])
        torch.testing.assert_close(scores, expected, rtol=0, atol=1e-4)
        # A saturated score would hide a difference that its logit shows.
        torch.testing.assert_close(logits_of(samples), log_odds, rtol=1e-4, atol=1e-4)


@devices
@methods
def test_scores_equal_the_reference(twins, files, method, device):
    ours, reference = twins(method)
    assert_scores_match(ours.to(device), reference, method, files)


def test_scores_equal_the_reference_on_the_corpus(twins, corpus):
    paths = sorted(path for path in (corpus / "test").rglob("*.*") if path.is_file())
    assert_scores_match(*twins(), "safe", paths[:: len(paths) // 4])


@torch.no_grad()
def test_an_uncropped_odd_size_equals_the_reference(twins, photo):
    ours, reference = twins()
    images = torch.from_numpy(photo(67, 93)).permute(2, 0, 1)[None]
    found = ours(**ours.data_preprocessor({"inputs": images}), mode="tensor")
    torch.testing.assert_close(found, reference(images / 255), rtol=1e-4, atol=1e-4)


@devices
@methods
def test_loss_gradients_and_statistics_equal_the_reference(twins, batch, method, device):
    ours, reference = twins(method)
    labels = torch.tensor([0, 1, 1, 0, 1])
    data = batch(labels.tolist())
    # In fp32, a rounding that flips one ReLU or maximum moves a gradient by more than a bug may.
    reference.double().train()
    ours.to(device).double().train()
    feature = ours.data_preprocessor.feature(data["inputs"].to(device).double() / 255)
    loss = ours(feature, data["data_samples"], mode="loss")["loss"]
    logits = reference_logits(reference, method, data["inputs"].double())
    if method == "safe":
        expected = F.cross_entropy(logits, labels, label_smoothing=0.1)
    else:
        expected = F.binary_cross_entropy_with_logits(logits[:, 0], labels.double())
    assert loss.item() == pytest.approx(expected.item(), abs=1e-6)
    loss.backward()
    expected.backward()
    for (name, found), wanted in zip(ours.named_parameters(), reference.parameters(), strict=True):
        assert (found.grad.cpu() - wanted.grad).norm() < 1e-5 * wanted.grad.norm(), name
    for found, wanted in zip(ours.buffers(), reference.buffers(), strict=True):
        torch.testing.assert_close(found.cpu(), wanted)


def test_safe_has_the_papers_size(detector):
    assert sum(parameter.numel() for parameter in detector().parameters()) == 1_438_274


def test_initial_weights_follow_the_reference(detector):
    torch.manual_seed(0)
    ours, reference = detector(), plain.safe()
    ours.init_weights()
    for (name, found), wanted in zip(ours.named_parameters(), reference.parameters(), strict=True):
        if wanted.numel() > 2:
            assert found.std().item() == pytest.approx(wanted.std().item(), rel=0.1), name
            assert found.mean().item() == pytest.approx(wanted.mean().item(), abs=0.01), name


@devices
@methods
@precisions
def test_a_batch_of_only_broken_images_changes_nothing(twins, batch, method, bf16, device):
    model = twins(method)[0].to(device).train()
    before = {name: value.clone() for name, value in model.named_buffers() if "running" in name}
    with torch.autocast(device, torch.bfloat16, enabled=bf16):
        loss = model(**model.data_preprocessor(batch([]), True), mode="loss")["loss"]
    loss.backward()
    assert loss == 0
    for name, parameter in model.named_parameters():
        assert parameter.grad is not None, f"DDP would wait for {name}"
        assert not parameter.grad.any(), name
    for name, value in before.items():
        assert torch.equal(model.get_buffer(name), value), name
    for folded in (True, False):
        with (
            torch.autocast(device, torch.bfloat16, enabled=bf16),
            torch.set_grad_enabled(not folded),
        ):
            assert model.eval().test_step(batch([])) == []


@devices
@precisions
def test_training_steps_fit_a_batch(detector, batch, bf16, device):
    torch.manual_seed(0)
    model, data = detector().to(device).train(), batch([0, 1, 0, 1])
    wrapper = OptimWrapper(torch.optim.AdamW(model.parameters(), lr=1e-3))
    losses = []
    for _ in range(6):
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = model(**model.data_preprocessor(data, True), mode="loss")["loss"]
        wrapper.update_params(loss)
        losses.append(loss.item())
    assert losses[-1] < losses[0] * 0.7


@devices
@pytest.mark.parametrize("folded", [True, False])
def test_bf16_scores_are_close_and_not_quantised(twins, batch, folded, device):
    model = twins()[0].to(device)
    with torch.set_grad_enabled(not folded):
        exact = logits_of(model.test_step(batch([0, 1, 0])))
        with torch.autocast(device, torch.bfloat16):
            rough = logits_of(model.test_step(batch([0, 1, 0])))
    torch.testing.assert_close(rough, exact, rtol=0.03, atol=0.05)
    assert not torch.equal(rough, exact)
    assert not torch.equal(rough, rough.bfloat16().float())


@torch.inference_mode()
def test_a_cpu_score_does_not_depend_on_its_batch(twins, batch):
    model, images = twins()[0], batch([0, 1, 0])["inputs"]
    together = logits_of(model.test_step({"inputs": images}))
    alone = torch.cat([logits_of(model.test_step({"inputs": [image]})) for image in images])
    torch.testing.assert_close(together, alone, rtol=0, atol=1e-5)


def test_folding_follows_the_weights_and_leaves_them_alone(twins, batch):
    model, data = twins()[0], batch([0, 1])
    with torch.no_grad():
        stale = logits_of(model.test_step(data))
        plain.seed_weights(model, "other")
        folded = logits_of(model.test_step(data))
    assert not torch.allclose(folded, stale)
    torch.testing.assert_close(folded, logits_of(model.test_step(data)), rtol=1e-4, atol=1e-4)


@torch.no_grad()
def test_an_exported_backbone_holds_only_portable_operators(twins):
    backbone, x = twins()[0].backbone, torch.rand(2, 3, 32, 32) / 50
    exported = torch.export.export(backbone, (x,))
    assert "mkldnn" not in str(exported.graph)
    torch.testing.assert_close(exported.module()(x), backbone(x), rtol=1e-4, atol=1e-4)


@torch.no_grad()
def test_synchronised_norms_fold_too(twins, batch):
    model, data = twins()[0], batch([0, 1])
    expected = logits_of(model.test_step(data))
    model = torch.nn.SyncBatchNorm.convert_sync_batchnorm(model)
    torch.testing.assert_close(logits_of(model.test_step(data)), expected)
