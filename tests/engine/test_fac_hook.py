"""FAC in a runner: what a video's score depends on, and what training stores."""

import copy
import random

import numpy as np
import pytest
import torch
from mmengine.registry import RUNNERS
from mmpretrain.structures import DataSample
from torch.utils.data import DataLoader

from mmsid import InputError, apis
from mmsid.datasets import SIDDataset
from mmsid.datasets.batching import collate
from mmsid.engine import FACHook
from mmsid.engine.attention import stored_attention
from mmsid.engine.checkpoint import Checkpoint
from mmsid.engine.references import draw_references
from mmsid.io.predictions import Prediction
from mmsid.models import SIDHead
from tests import plain, runs, trees

LAYER = "backbone.layer2.3"
SMALL = dict(layer=LAYER, batch_size=2)
MODEL = {
    "model.data_preprocessor": dict(type="mmsid.MFRPreprocessor", r=0.5),
    "train_dataloader.dataset.pipeline.1.size": 32,
}
modes = pytest.mark.parametrize("mode", ["released", "paper"])


def train(data, folder, hooks):
    apis.train(runs.tiny(data, folder, {**MODEL, "custom_hooks": hooks}))
    return folder


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    hook = dict(type="mmsid.ReferenceAttentionHook", **SMALL)
    return train(data, tmp_path_factory.mktemp("attention"), [hook])


def video(name, label=0, count=3):
    rng = np.random.default_rng(ord(name))
    return [
        {
            "inputs": torch.from_numpy(rng.integers(256, size=(3, 32, 32), dtype=np.uint8)),
            "data_samples": DataSample(metainfo={"video": name, "face": n % 2}).set_gt_label(label),
        }
        for n in range(count)
    ]


class Logits:
    """Stands in for the evaluator."""

    def __init__(self):
        self.metrics, self.by_video = [], {}

    def process(self, data_samples, data_batch):
        for sample in data_samples:
            self.by_video.setdefault(sample.video, []).append(sample.pred_logit)

    def evaluate(self, size):
        return {}


@pytest.fixture
def tester(data, trained, tmp_path):
    """``tester(videos)`` is a runner with FAC on, whose test batches are those videos."""

    def build(videos, options=(), **hook):
        hooks = [dict(type="mmsid.FACHook", **SMALL | hook)]
        settings = {**MODEL, "custom_hooks": hooks, "load_from": str(trained / "epoch_2.pth")}
        runner = RUNNERS.build(runs.tiny(data, tmp_path, settings | dict(options)))
        runner.test_loop.dataloader = DataLoader(copy.deepcopy(videos), None, collate_fn=collate)
        runner.test_loop.evaluator = Logits()
        return runner

    return build


def scores(runner):
    runner.test()
    return runner.test_evaluator.by_video


def has_weights_of(model, path):
    weights = Checkpoint.read(path).weights
    return all(torch.equal(value.cpu(), weights[k]) for k, value in model.state_dict().items())


@modes
def test_a_score_depends_on_no_other_video_and_no_label(tester, trained, mode):
    alone = scores(tester([video("a")], mode=mode))["a"]
    broken = Prediction("x.png", 0, "", error="empty")
    runner = tester([video("b"), [broken], [*video("a", label=1), broken]], mode=mode)
    assert scores(runner)["a"] == alone
    assert has_weights_of(runner.model, trained / "epoch_2.pth")
    assert runner.message_hub.get_info("adaptation") == f"FAC ({mode})"
    unadapted = scores(tester([video("a")], {"custom_hooks": []}))["a"]
    assert alone != pytest.approx(unadapted, abs=1e-4)


def test_half_precision_scores_the_adapted_weights(tester):
    options = dict(mode="paper", last_layers=True, lr=0.05)
    exact = scores(tester([video("a")], **options))["a"]
    unadapted = scores(tester([video("a")], {"custom_hooks": []}))["a"]
    runner = tester([video("b"), video("a")], {"test_cfg.fp16": True}, **options)
    rough = scores(runner)["a"]
    assert np.abs(np.subtract(rough, exact)).max() < np.abs(np.subtract(rough, unadapted)).min()
    assert runner.message_hub.get_info("adaptation") == "FAC (paper, last layers)"


@pytest.mark.parametrize(
    ("owner", "name"), [(torch.optim.AdamW, "zero_grad"), (SIDHead, "predict")]
)
def test_an_error_leaves_the_model_as_it_was(tester, trained, monkeypatch, owner, name):
    runner = tester([video("a")])
    monkeypatch.setattr(owner, name, lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        runner.test()
    assert has_weights_of(runner.model, trained / "epoch_2.pth")
    assert "test_step" not in vars(runner.model)
    assert all(parameter.grad is None for parameter in runner.model.parameters())


def test_a_batch_must_be_one_video(tester):
    with pytest.raises(InputError, match=r"holds a, b.*batch_size=1"):
        tester([video("a") + video("b")], mode="paper").test()
    images = [{**frame, "data_samples": DataSample()} for frame in video("a")]
    with pytest.raises(InputError, match="name none"):
        tester([images], mode="paper").test()


def test_only_the_released_mode_needs_training_data(tester, tmp_path):
    gone = {"train_dataloader.dataset.data_root": str(tmp_path / "gone")}
    with pytest.raises(InputError, match="mode='paper'"):
        tester([video("a")], gone).test()
    assert scores(tester([video("a")], gone, mode="paper"))


def test_the_paper_mode_needs_the_layers_map(tester):
    with pytest.raises(InputError, match=f"It has one for {LAYER}.*released"):
        tester([video("a")], mode="paper", layer="backbone.layer1").test()
    with pytest.raises(InputError, match="damaged"):
        stored_attention({"attention": {LAYER: torch.ones(3)}})


@pytest.mark.parametrize("name", ["epoch_1.pth", "epoch_2.pth", "best.pth"])
def test_a_checkpoint_holds_the_map_of_its_own_weights(data, trained, name):
    checkpoint = Checkpoint.read(trained / name)
    reference = plain.SmallResNet(lambda x: x, 2)
    reference.load_state_dict(
        {
            key.removeprefix("backbone.").replace("head.fc", "fc1"): value
            for key, value in checkpoint.weights.items()
        }
    )
    reference.conv3 = reference.layer2[3]
    settings = runs.tiny(data, trained, MODEL).train_dataloader.dataset
    dataset = SIDDataset(**{key: value for key, value in settings.items() if key != "type"})
    frames = torch.cat([batch.frames for batch in draw_references(dataset, 0, 2, 2)])
    expected = {LAYER: plain.mean_attention(reference, frames / 255).detach()}
    torch.testing.assert_close(checkpoint.content["attention"], expected, rtol=0, atol=1e-3)


def test_storing_the_map_leaves_training_as_it_was(data, trained, tmp_path):
    without = train(data, tmp_path / "without", []) / "epoch_2.pth"
    with_fac = train(data, tmp_path / "fac", [dict(type="mmsid.FACHook", **SMALL)]) / "epoch_2.pth"
    assert runs.same_weights(without, trained / "epoch_2.pth")
    assert runs.same_weights(without, with_fac)
    assert Checkpoint.read(with_fac).content.keys() - Checkpoint.read(without).content.keys() == {
        "attention"
    }


def test_references_are_balanced_and_depend_on_the_seed_alone(tmp_path):
    root = trees.folders(tmp_path, "train/real", "train/fake", count=3)
    trees.folders(root, "train/fake/more", count=9)
    sorted((root / "train/real").iterdir())[0].write_bytes(b"")

    def label_and_draws(info):
        values = [info["gt_label"], np.random.randint(256), random.randrange(256)]
        return {
            "inputs": torch.tensor([*values, torch.randint(256, ())]),
            "data_samples": DataSample(),
        }

    pipeline = [dict(type="mmsid.LoadImage"), label_and_draws]
    dataset = SIDDataset(root, split="train", skip_broken=True, pipeline=pipeline)

    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before, first = states(), draw_references(dataset, 0, 2, 6)
    assert states() == before
    for frames, labels in first:
        assert frames[:, 0].tolist() == labels.tolist() == [0, 1] * 3
    random.random(), np.random.random(), torch.rand(1)
    torch.testing.assert_close(draw_references(dataset, 0, 2, 6), first)
    assert not torch.equal(draw_references(dataset, 1, 1, 6)[0].frames, first[0].frames)
    assert not torch.equal(first[0].frames, first[1].frames)

    for path in (root / "train/real").iterdir():
        path.write_bytes(b"")
    with pytest.raises(InputError, match="None of the real"):
        draw_references(dataset, 0, 1, 2)


@pytest.mark.parametrize(
    ("name", "value"),
    [("mode", "fast"), ("steps", 0), ("batch_size", 1), ("chunk_size", 1.5), ("lr", -1)],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"FACHook: {name} must"):
        FACHook(**{name: value})
