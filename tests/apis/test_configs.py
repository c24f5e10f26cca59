import json

import pytest

import mmsid
from mmsid import apis
from tests import runs, trees


@pytest.fixture(scope="module")
def paper_run(tmp_path_factory):
    root, work = trees.paper(tmp_path_factory.mktemp("data")), tmp_path_factory.mktemp("work")
    options = {"train_cfg.max_epochs": 1, "train_dataloader.batch_size": 8}
    runner = apis.train(runs.tiny(root, work, options, name="safe_progan4"))
    assert runner.train_dataloader.dataset.class_counts == (8, 8)  # Four of the six classes.
    return root, work / "best.pth"


def paper_metrics(root, checkpoint, work):
    apis.test(runs.tiny(root, work, name="safe_progan4"), checkpoint)
    return json.loads((work / "metrics.json").read_text())


@pytest.mark.parametrize("as_the_authors_keep_it", [False, True])
def test_the_papers_config_gives_its_33_subsets(paper_run, tmp_path, as_the_authors_keep_it):
    root = trees.safe_repository(tmp_path / "data") if as_the_authors_keep_it else paper_run[0]
    metrics = paper_metrics(root, paper_run[1], tmp_path)
    names = [f"{b}/{subset}" for b, subsets in trees.PAPER_TEST.items() for subset in subsets]
    assert list(metrics["subsets"]) == names
    assert len(names) == 33
    assert all(s["auc"] is not None and s["reported"] for s in metrics["subsets"].values())
    assert list(metrics["benchmarks"]) == list(trees.PAPER_TEST)
    assert metrics["mean"]["reported"] == {"acc": 96.7, "ap": 99.3}


def test_an_absent_benchmark_is_named(paper_run, tmp_path, capsys):
    trees.genimage(tmp_path / "data/GenImage")
    metrics = paper_metrics(tmp_path / "data", paper_run[1], tmp_path)
    assert metrics["absent"] == ["ForenSynths", "Self-Synthesis", "Ojha"]
    assert "Self-Synthesis" in capsys.readouterr().out
    assert "reported" not in metrics["mean"]


def test_the_reported_figures_average_to_the_papers_means():
    reported = apis.load_config("safe_progan4").test_evaluator.reported
    for name in (*trees.PAPER_TEST, "mean"):
        prefix = "" if name == "mean" else f"{name}/"
        accs = [v["acc"] for k, v in reported.items() if "/" in k and k.startswith(prefix)]
        assert sum(accs) / len(accs) == pytest.approx(reported[name]["acc"], abs=0.1)


@pytest.mark.parametrize("name", ["safe_folder", "safe_demo"])
def test_a_config_has_the_papers_model_and_pipelines(name):
    ours, paper = apis.load_config(name), apis.load_config("safe_progan4")
    assert (ours.model, ours.optim_wrapper.constructor) == (
        paper.model,
        paper.optim_wrapper.constructor,
    )
    for loader in (f"{split}_dataloader" for split in runs.SPLITS):
        assert ours[loader].dataset.pipeline == paper[loader].dataset.pipeline


def test_npr_trains(tmp_path):
    options = {"train_cfg.max_epochs": 1, "train_dataloader.dataset.pipeline.2.size": 64}
    root = trees.plain(tmp_path / "data", count=1)
    cfg = apis.load_config("npr_folder", data_root=root, work_dir=tmp_path, cfg_options=options)
    apis.train(cfg, validate=False)
    assert "all/auc" in apis.test(cfg, tmp_path / "epoch_1.pth")


def test_another_config_inherits_ours_and_data_root_reaches_through_wrappers(tmp_path):
    (tmp_path / "mine.py").write_text(
        "_base_ = [__import__('mmsid').config_path('safe_folder')]\n"
        "train_dataloader = dict(dataset=dict(\n"
        "    _delete_=True, type='RepeatDataset', times=2,\n"
        "    dataset=_base_.train_dataloader.dataset))\n"
    )
    cfg = apis.load_config(tmp_path / "mine.py", data_root="there")
    assert cfg.model.backbone.type == "mmsid.SAFEResNet"
    assert cfg.train_dataloader.dataset.dataset.data_root == "there"
    assert "data_root" not in cfg.train_dataloader.dataset


def test_an_unknown_name_lists_the_shipped_configs():
    with pytest.raises(mmsid.InputError, match="safe_progan4"):
        mmsid.config_path("safe")
