import json
import shutil

import pytest
from mmengine.hooks import Hook

from mmsid import InputError, apis
from mmsid.engine.checkpoint import Checkpoint
from tests import runs, trees


class ScriptedAUC(Hook):
    def __init__(self, by_epoch):
        self.by_epoch = by_epoch

    def after_val_epoch(self, runner, metrics):
        metrics["all/auc"] = self.by_epoch[runner.epoch - 1]


def scripted(data, folder, aucs, options=()):
    cfg = runs.tiny(data, folder, {"train_cfg.max_epochs": len(aucs), **dict(options)})
    cfg.custom_hooks = [{"type": f"{__name__}.ScriptedAUC", "by_epoch": aucs}]
    return cfg


def test_the_best_has_the_highest_auc_and_the_later_epoch_wins_a_tie(data, tmp_path):
    apis.train(scripted(data, tmp_path, [70, 90, 90, 60]))
    assert Checkpoint.read(tmp_path / "best.pth").meta["best"] == {"all/auc": 90}
    assert runs.same_weights(tmp_path / "best.pth", tmp_path / "epoch_3.pth")


def test_the_best_survives_a_resume_and_old_epochs_go(data, tmp_path):
    keep = {"default_hooks.checkpoint.max_keep_ckpts": 2, "default_hooks.checkpoint.interval": 2}
    apis.train(scripted(data, tmp_path, [90, 50], keep))
    apis.train(scripted(data, tmp_path, [90, 50, 60, 70, 80], keep), resume=True)
    assert Checkpoint.read(tmp_path / "best.pth").meta["epoch"] == 1
    assert {p.name for p in tmp_path.glob("*.pth")} == {"best.pth", "epoch_4.pth", "epoch_5.pth"}


def test_training_goes_on_past_broken_images_and_names_them(data, tmp_path, capsys):
    root = shutil.copytree(data, tmp_path / "data")
    broken = [root / "train/fake/empty.png", root / "train/real/empty.png", root / "val/real/e.png"]
    for file in broken:
        file.touch()
    apis.train(runs.tiny(root, tmp_path, {f"{s}_dataloader.batch_size": 1 for s in runs.SPLITS}))
    listed = runs.rows(tmp_path / "broken_train.csv") + runs.rows(tmp_path / "broken_val.csv")
    assert [row["path"] for row in listed] == list(map(str, broken))
    assert "left out of train: 2" in capsys.readouterr().err
    assert all(w.isfinite().all() for w in Checkpoint.read(tmp_path / "best.pth").weights.values())


def test_training_stops_when_a_whole_class_is_broken(tmp_path):
    root = trees.plain(tmp_path / "data")
    for file in root.glob("train/fake/*"):
        file.write_bytes(b"")
    with pytest.raises(InputError, match="None of the fake training images"):
        apis.train(runs.tiny(root, tmp_path))
    assert not list(tmp_path.glob("*.pth"))


def test_a_test_lists_broken_images_beside_the_metrics(data, finished, tmp_path, capsys):
    root = shutil.copytree(data, tmp_path / "data")
    cut = root / "test/fake/0.png"
    cut.write_bytes(cut.read_bytes()[:500])
    cfg = runs.tiny(root, tmp_path, {"test_dataloader.batch_size": 1})
    apis.test(cfg, finished / "best.pth", out=tmp_path / "new/mine.csv")
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["all"]["real"], metrics["all"]["fake"]) == (3, 2)
    assert [entry["path"] for entry in metrics["broken"]] == [str(cut)]
    assert str(cut) in capsys.readouterr().out
    assert str(cut) in (tmp_path / "report.html").read_text()
    rows = runs.rows(tmp_path / "new/mine.csv")
    assert rows == runs.rows(tmp_path / "predictions.csv")
    assert [row["path"] for row in rows if not row["score"]] == [str(cut)]
    assert {row["model"] for row in rows} == {Checkpoint.read(finished / "best.pth").name}
