import os
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from mmengine.dataset import RepeatDataset

from mmsid import InputError, apis
from mmsid.datasets import SIDDataset
from mmsid.datasets.transforms import RandomCrop
from mmsid.engine import AuditHook
from mmsid.io.images import decode
from tests import runs
from tests.pictures import fill, picture


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    root = tmp_path_factory.mktemp("biased")
    fill(root / "train/real", range(10))
    fill(root / "train/fake", range(10), make=lambda seed: picture(seed, 70, 70))
    return root


def logged(dataset, **settings):
    runner = SimpleNamespace(train_dataloader=SimpleNamespace(dataset=dataset), logger=Mock())
    AuditHook(**{"seconds": 60} | settings).before_train(runner)
    return [(level, args[0]) for level, args, _ in runner.logger.method_calls]


def test_training_prints_the_verdict_and_is_otherwise_unchanged(biased, tmp_path, capsys):
    for name, per_class in (("with", 10), ("without", 0)):
        hook = {"seconds": 60, "per_class": per_class}
        options = {"train_cfg.max_epochs": 1, "train_dataloader.batch_size": 10}
        cfg = runs.tiny(biased, tmp_path / name, options | {"default_hooks.audit": hook})
        apis.train(cfg, validate=False)
        assert ("Shortcut in a sample of 20" in capsys.readouterr().err) == bool(per_class)
    assert runs.same_weights(tmp_path / "with/epoch_1.pth", tmp_path / "without/epoch_1.pth")


def test_the_sample_is_bounded_and_the_crop_is_the_pipelines(biased):
    dataset = SIDDataset(biased, split="train", pipeline=[RandomCrop(80)], indices=18)
    [(level, line)] = logged(RepeatDataset(dataset, 2), per_class=8)
    assert level == "warning"
    assert "sample of 16" in line
    assert "under 80x80" in line
    [(level, line)] = logged(dataset, seconds=1e-9)
    assert (level, line[:12]) == ("info", "Cannot judge")


def test_other_datasets_and_other_ranks_say_nothing(biased, monkeypatch):
    assert logged([{"video": "a.mp4"}]) == []
    monkeypatch.setattr("mmengine.dist.utils.get_rank", lambda group=None: 1)
    assert logged(SIDDataset(biased, split="train")) == []


def test_a_failure_does_not_stop_training(biased, monkeypatch):
    monkeypatch.setattr("mmsid.evaluation.audit.scan.decode", Mock(side_effect=MemoryError))
    [(_, line)] = logged(SIDDataset(biased, split="train"))
    assert "training goes on" in line


def test_no_thread_of_the_audit_is_ending_as_the_loader_forks(biased, monkeypatch):
    """One that has used OpenCV would hand a held lock to the workers, and training would hang."""
    trainer = os.getpid()

    def elsewhere(path):
        assert os.getpid() != trainer
        return decode(path)

    monkeypatch.setattr("mmsid.evaluation.audit.scan.decode", elsewhere)
    [(_, line)] = logged(SIDDataset(biased, split="train"))
    assert "sample of 20" in line


def test_bad_settings_are_refused():
    with pytest.raises(InputError, match="per_class"):
        AuditHook(per_class=-1)
