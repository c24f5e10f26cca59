"""FAC's maths against the reference, with no runner."""

import copy
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from mmengine.registry import MODELS, DefaultScope
from torch import nn

from mmsid import InputError
from mmsid.compat import skip_broken_multimodal
from mmsid.engine import FAC
from mmsid.engine.attention import LAYER, attention_maps, reference_attention
from mmsid.engine.references import Reference
from mmsid.ops.attention import consistency_backward
from tests import plain

SIDE = 72  # Xception's map at conv3 is then 3x3.
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


class Small(nn.Sequential):
    """A backbone with a conv3, cheap enough to compare in double precision."""

    def __init__(self):
        super().__init__()
        for number, channels in ((1, 3), (2, 8), (3, 8), (4, 8)):
            self.add_module(f"conv{number}", nn.Conv2d(channels, 8, 3, 2, 1, bias=False))
            self.add_module(f"bn{number}", nn.BatchNorm2d(8))
            self.add_module(f"act{number}", nn.ReLU(inplace=True))

    def forward(self, x):
        return (super().forward(x),)


class Flat(nn.Module):
    """Our model's weights, as the reference takes a network."""

    def __init__(self, model):
        super().__init__()
        self.backbone, self.fc = copy.deepcopy(model.backbone), copy.deepcopy(model.head.fc)
        self.conv3 = self.backbone.conv3

    def forward(self, x):
        return self.fc(self.backbone(x)[0].mean((2, 3)))


def build(backbone, channels, num_logits=2):
    skip_broken_multimodal()
    config = dict(
        data_preprocessor=dict(type="mmsid.MFRPreprocessor", r=0.5),
        backbone=backbone,
        head=dict(type="mmsid.SIDHead", in_channels=channels, num_logits=num_logits),
    )
    with DefaultScope.overwrite_default_scope("mmpretrain"):
        return MODELS.get("mmpretrain.ImageClassifier")(**config)


@pytest.fixture(autouse=True)
def _no_tf32():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.fixture(scope="module")
def xception():
    """Our model and the reference, with the same weights."""
    ours, reference = build(dict(type="mmsid.Xception"), 2048), plain.seed_weights(plain.xception())
    ours.backbone.load_state_dict(reference.state_dict(), strict=False)
    ours.head.fc.load_state_dict(reference.fc.state_dict())
    return ours.eval(), reference


@pytest.fixture
def small():
    return plain.seed_weights(build(Small(), 8)).double()


@pytest.fixture(scope="module")
def frames(photo):
    tiles = torch.from_numpy(photo(3 * SIDE, 5 * SIDE)).view(3, SIDE, 5, SIDE, 3)
    return tiles.permute(0, 2, 4, 1, 3).reshape(15, 3, SIDE, SIDE)


@pytest.fixture(scope="module")
def video(frames):
    return frames[:7]


@pytest.fixture(scope="module")
def references(frames):
    return [Reference(part, torch.tensor([0, 1, 0, 1])) for part in frames[7:].split(4)]


def scaled(references, dtype=torch.float32):
    return [((x / 255).to(dtype), y) for x, y in references]


def mean_logits(fac, video):
    with fac.adapted(video) as adapted, torch.no_grad():
        x = (video / 255).to(adapted.head.fc.weight)
        return adapted(x, mode="tensor").mean(0).cpu()


@pytest.mark.parametrize("device", DEVICES)
def test_xceptions_mean_map_and_its_gradient_equal_the_reference(xception, video, device):
    ours, reference = copy.deepcopy(xception)
    video = video[:3]
    expected = plain.mean_attention(reference, video / 255)
    found = reference_attention(ours.to(device), video, chunk_size=2)
    torch.testing.assert_close(found.cpu(), expected.detach(), rtol=0, atol=1e-4)

    target = torch.linspace(0, 1, SIDE).expand(SIDE, SIDE)
    reference.zero_grad()
    F.mse_loss(expected, target).backward()
    chunks = (video.to(device) / 255).split(2)
    consistency_backward(partial(attention_maps, ours, LAYER), chunks, target.to(device))
    for (name, got), wanted in zip(ours.named_parameters(), reference.parameters(), strict=True):
        if wanted.grad is None:
            assert got.grad is None, name
        else:  # In fp32, a rounding may flip a ReLU.
            assert (got.grad.cpu() - wanted.grad).norm() < 1e-2 * wanted.grad.norm(), name


@pytest.mark.parametrize("device", DEVICES)
def test_xceptions_adapted_logits_equal_the_reference(xception, video, references, device):
    """In double precision: Adam's first step is the gradient's sign, which magnifies rounding."""
    ours, reference = (model.double() for model in copy.deepcopy(xception))
    video, pairs = video[:2], [Reference(x[:2], y[:2]) for x, y in references]
    x = (video / 255).double()
    expected = plain.adapt_and_score(reference, x, scaled(pairs, torch.float64))
    found = mean_logits(FAC.released(ours.to(device), pairs), video)
    assert (found - expected).norm() < 1e-5 * expected.norm()
    assert (reference(x).mean(0) - expected).norm() > 0.1 * expected.norm()


@pytest.mark.parametrize("chunk_size", [1, 2, 5, 50])
@pytest.mark.parametrize("channels_last", [False, True])
def test_any_chunk_size_is_exact_in_double_precision(
    small, video, references, chunk_size, channels_last
):
    batches = scaled(references, torch.float64)
    expected = plain.adapt_and_score(Flat(small), (video / 255).double(), batches)
    found = mean_logits(
        FAC.released(small, references, chunk_size=chunk_size, channels_last=channels_last), video
    )
    torch.testing.assert_close(found, expected, rtol=1e-8, atol=0)


def test_the_first_labelled_batch_runs_once_for_all_videos(small, video, references):
    passes = []
    small.backbone.register_forward_hook(lambda backbone, *_: passes.append(backbone.training))
    fac = FAC.released(small, references)
    first, _, again = (mean_logits(fac, frames) for frames in (video, video[:2], video))
    assert torch.equal(first, again)
    assert sum(passes) == 1 + 3


def test_a_folded_temperature_only_divides_the_adapted_logits(small, video, references):
    expected = mean_logits(FAC.released(small, references), video)
    for parameter in small.head.fc.parameters():
        parameter.data /= 10
    found = mean_logits(FAC.released(small, references, temperature=10), video)
    torch.testing.assert_close(found * 10, expected)


def test_a_loss_under_the_flood_level_is_pushed_up(small, video, references):
    small.head.fc.bias.data = torch.tensor([4.0, -4.0]).double()
    easy = [Reference(x, y * 0) for x, y in references]
    expected = plain.adapt_and_score(
        Flat(small), (video / 255).double(), scaled(easy, torch.double)
    )
    torch.testing.assert_close(mean_logits(FAC.released(small, easy), video), expected)


@pytest.mark.parametrize("last_layers", [False, True])
def test_paper_mode_is_algorithm_1(small, video, last_layers):
    target, x, model = torch.linspace(0, 1, SIDE).expand(SIDE, SIDE), video / 255, Flat(small)
    adapting = model.conv3 if last_layers else model
    optimizer = torch.optim.AdamW(adapting.parameters(), lr=1e-3, betas=(0.9, 0.95))
    for _ in range(3):
        loss = F.mse_loss(plain.mean_attention(model, x.double()), target.double())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    fac = FAC.paper(small, target, steps=3, last_layers=last_layers, chunk_size=3)
    torch.testing.assert_close(mean_logits(fac, video), model(x.double()).mean(0).detach())


def test_last_layers_equal_the_reference_on_a_frozen_trunk(small, video, references):
    trunk = nn.Sequential(*list(small.backbone)[:6])

    class Tail(Flat):
        def forward(self, x):
            with torch.no_grad():
                x = trunk(x)
            return self.fc(nn.Sequential(*list(self.backbone)[6:])(x).mean((2, 3)))

    batches = scaled(references, torch.float64)
    expected = plain.adapt_and_score(Tail(small), (video / 255).double(), batches)
    found = mean_logits(FAC.released(small, references, last_layers=True), video)
    torch.testing.assert_close(found, expected, rtol=1e-8, atol=0)


def test_last_layers_run_xceptions_trunk_once_a_frame(xception, video):
    seen = []
    fac = FAC.paper(xception[0], torch.zeros(SIDE, SIDE), last_layers=True)
    with xception[0].backbone.conv1.register_forward_hook(lambda _, x, y: seen.append(len(y))):
        assert mean_logits(fac, video).isfinite().all()
    assert sum(seen) == len(video)


def test_no_more_frames_hold_a_graph_than_a_chunk(small, video):
    seen = []
    small.backbone.conv1.register_forward_hook(
        lambda _, x, y: seen.append(len(y) * y.requires_grad)
    )
    mean_logits(FAC.paper(small, torch.zeros(SIDE, SIDE), chunk_size=2), video)
    assert max(seen) == 2


@pytest.mark.parametrize("last_layers", [False, True])
@pytest.mark.parametrize("num_logits", [1, 2])
def test_a_backbone_that_folds_its_norms_adapts(video, references, num_logits, last_layers):
    model = plain.seed_weights(build(dict(type="mmsid.SAFEResNet"), 512, num_logits))
    options = dict(layer="backbone.layer2.3", last_layers=last_layers, chunk_size=2)
    fac, x = FAC.released(model, references[:1], **options), video[:5] / 255
    with fac.adapted(video[:5]) as adapted, torch.no_grad():
        found = adapted(x, mode="tensor")
    torch.testing.assert_close(found, adapted(x, mode="tensor"), rtol=1e-4, atol=1e-4)
    assert not torch.allclose(found, model(x, mode="tensor"), atol=1e-3)


@pytest.mark.parametrize(
    "setting", [torch.inference_mode, partial(torch.autocast, "cpu", torch.bfloat16)]
)
def test_the_callers_modes_do_not_reach_the_adaptation(small, video, references, setting):
    def weights():
        with FAC.released(small.float(), references).adapted(video.clone()) as adapted:
            return adapted.state_dict()

    expected = weights()
    with setting():
        found = weights()
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_dropout_repeats_and_the_generator_is_left_alone(small, video, references):
    small.backbone.add_module("drop", nn.Dropout())
    fac, state = FAC.released(small, references), torch.get_rng_state()
    first = mean_logits(fac, video)
    assert torch.equal(torch.get_rng_state(), state)
    torch.rand(1)
    assert torch.equal(mean_logits(fac, video), first)


def test_synchronised_norms_call_no_other_rank(small, video, references, monkeypatch):
    expected = mean_logits(FAC.released(small, references), video)
    synchronised = nn.SyncBatchNorm.convert_sync_batchnorm(small)
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    assert torch.equal(mean_logits(FAC.released(synchronised, references), video), expected)


def test_a_flat_map_and_a_map_of_another_size_give_a_score(small, video):
    assert not reference_attention(small, video[..., :8, :8]).any()
    fac = FAC.paper(small, torch.rand(224, 224))
    assert mean_logits(fac, video).isfinite().all()
    assert mean_logits(fac, video[:1, :, :8, :8]).isfinite().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(layer="backbone.conv3"), "no layer 'backbone.conv3'.*backbone.layer2"),
        (dict(layer="backbone"), "needs feature maps"),
        (dict(layer="backbone.layer2.3.relu"), "runs once, not 3 times"),
        (dict(layer="backbone.layer2.3.conv2", last_layers=True), "no path goes round"),
    ],
)
def test_a_layer_that_cannot_serve_is_refused(video, options, message):
    model = build(dict(type="mmsid.SAFEResNet"), 512)
    with pytest.raises(InputError, match=message):
        mean_logits(FAC.paper(model, torch.zeros(8, 8), **options), video[:2])
