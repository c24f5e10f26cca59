"""ACMF's configs, from trees of face crops to the table."""

import json
import shutil

import pytest
import torch

from mmsid import InputError, apis
from mmsid.engine.checkpoint import Checkpoint
from mmsid.models import SAFEResNet
from tests import face_runs, runs
from tests import video_trees as trees


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return trees.plain(tmp_path_factory.mktemp("data"), count=2, margin=0.2)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    apis.train(face_runs.tiny(data, work := tmp_path_factory.mktemp("work")))
    return work / "best.pth"


@pytest.fixture(scope="module")
def expected(data, trained, tmp_path_factory):
    return runs.logits(face_runs.scored(data, trained, tmp_path_factory.mktemp("test")))


def metrics(work_dir):
    return json.loads((work_dir / "metrics.json").read_text())


def log_of(work_dir):
    return "".join(path.read_text() for path in work_dir.glob("*/*.log"))


def test_the_papers_config_gives_the_papers_table(tmp_path, capsys):
    root = trees.paper(tmp_path / "faces", lambda video: trees.crops(video, tracks=(1,)))
    options = {key: value for key, value in face_runs.TINY.items() if "dataloader" in key}
    options |= {f"{split}_dataloader.dataset.pipeline.1.size": 48 for split in runs.SPLITS}
    options |= {
        "model.backbone.pretrained": False,
        "train_dataloader.dataset.indices": 4,
        "train_cfg.max_epochs": 1,
        "default_hooks.checkpoint.save_optimizer": False,
        "custom_hooks.0.batch_size": 2,
        "custom_hooks.0.steps": 1,
    }
    cfg = apis.load_config("acmf_ffpp", data_root=root, work_dir=tmp_path, cfg_options=options)
    apis.train(cfg)
    apis.test(cfg, tmp_path / "best.pth")
    found, table = metrics(tmp_path), capsys.readouterr().out
    assert found["benchmarks"].keys() == {"FF++ c23", "Celeb-DF", "WildDeepfake", "DFD c23"}
    assert all(0 <= each["video_auc"] <= 100 for each in found["benchmarks"].values())
    assert {f"FF++ c23/{method}" for method in trees.METHODS} < found["subsets"].keys()
    assert len({row["video"] for row in runs.rows(tmp_path / "predictions.csv")}) == 10 + 3 + 2 + 2
    assert all(text in table for text in ("FAC (released)", "99.3", "84.0", "74.2", "87.8"))


def test_the_papers_config_runs_on_deepfake_benchs_frames_and_dfdc(data, tmp_path):
    root = trees.deepfake_bench(tmp_path / "rgb")
    options = {**face_runs.NO_FAC, "test_dataloader.dataset.benchmarks.DFDC": None}
    apis.train(cfg := face_runs.tiny(root, tmp_path, options, "acmf_ffpp"))
    apis.test(cfg, tmp_path / "best.pth")
    assert metrics(tmp_path)["benchmarks"].keys() == {"FF++ c23", "Celeb-DF", "DFD c23", "DFDC"}
    assert "absent: WildDeepfake" in log_of(tmp_path)
    assert "does not say what margin" not in log_of(tmp_path)
    assert "faces" not in Checkpoint.read(tmp_path / "best.pth").meta["preprocessing"]
    face_runs.scored(data, tmp_path / "best.pth", tmp_path / "ours", face_runs.NO_FAC)
    assert "does not say what margin" in log_of(tmp_path / "ours")


def test_self_blends_train_a_model_from_reals_alone(tmp_path):
    for name in ("train/real/a", "val/real/b", "test/real/c"):
        trees.crops(tmp_path / "faces" / name)
    options = {key.replace("pipeline.1", "pipeline.2"): v for key, v in face_runs.TINY.items()}
    cfg = apis.load_config(
        "acmf_clips", data_root=tmp_path / "faces", work_dir=tmp_path, cfg_options=options
    )
    apis.train(cfg)
    apis.test(cfg, tmp_path / "best.pth")
    assert metrics(tmp_path)["subsets"].keys() == {"self-blend"}
    found = {(row["video"], row["label"]) for row in runs.rows(tmp_path / "predictions.csv")}
    assert found == {("test/real/c.mp4", "0"), ("test/real/c.mp4#self-blend", "1")}


def test_a_video_scores_the_same_alone_under_the_other_label(data, trained, expected, tmp_path):
    last = max(expected).rpartition("/")[0]
    assert "/real/" in last
    shutil.copytree(last, tmp_path / "faces/test/fake/moved.mp4")
    options = {"test_dataloader.dataset.data_root": str(tmp_path / "faces")}
    found = runs.logits(face_runs.scored(data, trained, tmp_path, options))
    assert list(found.values()) == [v for path, v in expected.items() if path.startswith(last)]


def test_a_video_scores_the_same_on_another_rank(data, trained, expected, tmp_path):
    face_runs.tiny(data, tmp_path).dump(config := tmp_path / "config.py")
    # The number of threads decides the rounding, which FAC magnifies.
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads()), "OMP_WAIT_POLICY": "passive"}
    runs.tool("dist_test.sh", config, trained, 2, env=threads)
    found = runs.logits(tmp_path / "predictions.csv")
    assert found == pytest.approx(expected, abs=1e-5)
    unadapted = runs.logits(face_runs.scored(data, trained, tmp_path, face_runs.NO_FAC))
    assert all(abs(found[path] - unadapted[path]) > 1e-3 for path in found)


def test_a_checkpoint_says_how_its_crops_were_cut(trained):
    for path in (trained, trained.with_name("epoch_1.pth")):
        assert Checkpoint.read(path).meta["preprocessing"]["faces"] == {"size": 64, "margin": 0.2}


def test_crops_that_are_cut_otherwise_are_noticed(data, trained, tmp_path):
    face_runs.scored(data, trained, tmp_path / "same", face_runs.NO_FAC)
    assert "trained on" not in log_of(tmp_path / "same")
    root = tmp_path / "faces"
    trees.crops(root / "real/a", size=80)
    trees.frames(root / "fake/b")
    with pytest.raises(InputError, match=r"margin of 0\.2, not 0\.15.*any_margin"):
        face_runs.scored(root, trained, tmp_path, face_runs.NO_FAC)
    options = {**face_runs.NO_FAC, "test_dataloader.dataset.any_margin": True}
    face_runs.scored(root, trained, tmp_path / "other", options)
    for text in ("margin of 0.2, not 0.15", "64 pixels, not 80", "not from `mmsid faces`"):
        assert text in log_of(tmp_path / "other")


def test_only_a_fresh_run_fetches_first_weights(data, tmp_path, monkeypatch):
    calls = []  # Backbones read pretrained weights in init_weights, and nowhere else.
    monkeypatch.setattr(SAFEResNet, "init_weights", lambda self: calls.append(self))

    def fetches(folder, options=(), **how):
        calls.clear()
        cfg = face_runs.tiny(data, tmp_path / folder, face_runs.NO_FAC | dict(options))
        apis.train(cfg, validate=False, **how)
        return bool(calls)

    first = tmp_path / "a/epoch_1.pth"
    assert fetches("a")
    assert fetches("nothing to resume", resume=True)
    assert not fetches("a", {"train_cfg.max_epochs": 2}, resume=True)
    assert not fetches("b", resume=first)
    assert not fetches("c", {"load_from": str(first)})
    face_runs.scored(data, first, tmp_path / "test", face_runs.NO_FAC)
    assert not calls
