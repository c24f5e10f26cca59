"""Whole runs and commands on a GPU. The CUDA cases of single parts are beside their CPU cases."""

import shutil

import pytest
import torch

from mmsid import SIDInferencer, apis
from mmsid.cli import main
from mmsid.engine.checkpoint import Checkpoint
from tests import face_runs, pictures, plain, runs, trees, video_trees

pytestmark = pytest.mark.cuda

WORKERS = {"train_dataloader.num_workers": 2, "test_dataloader.num_workers": 2}
XCEPTION = {
    "model.backbone": dict(_delete_=True, type="mmsid.Xception"),
    "model.head.in_channels": 2048,
    "custom_hooks": [dict(type="mmsid.FACHook", batch_size=2)],
    **{f"{split}_dataloader.dataset.pipeline.1.size": 72 for split in runs.SPLITS},
    "train_cfg.max_epochs": 2,
}


def logits_of(inferencer, inputs):
    return {row["path"]: row["logit"] for row in inferencer(inputs)}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return trees.plain(tmp_path_factory.mktemp("data"), count=3)


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return video_trees.plain(tmp_path_factory.mktemp("faces"), count=2)


@pytest.fixture(scope="module")
def acmf(faces, tmp_path_factory):
    apis.train(face_runs.tiny(faces, work := tmp_path_factory.mktemp("acmf"), XCEPTION))
    return work / "epoch_2.pth"


@pytest.fixture(scope="module")
def uploads(tmp_path_factory):
    """Two full batches and a part of one, with a broken file and a small one among them."""
    root = tmp_path_factory.mktemp("uploads")
    pictures.fill(root, range(70), make=lambda seed: pictures.picture(seed, 250 + seed, 300))
    (root / "40.png").write_bytes(b"broken")
    return root


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_a_run_trains_resumes_exactly_and_tests_as_a_cpu_scores(
    data, tmp_path, precision, monkeypatch
):
    if precision == "fp16":
        monkeypatch.setattr("mmsid.apis.runs.has_bf16", lambda: False)
    amp, whole, resumed = precision != "fp32", tmp_path / "whole", tmp_path / "resumed"
    runner = apis.train(runs.tiny(data, whole, WORKERS), amp=amp)
    assert all(parameter.is_cuda for parameter in runner.model.parameters())
    last = whole / "epoch_2.pth"
    assert not runs.same_weights(whole / "epoch_1.pth", last)
    assert not any(value.is_cuda for value in Checkpoint.read(last).weights.values())

    resumed.mkdir()
    shutil.copy(whole / "epoch_1.pth", resumed)
    apis.train(runs.tiny(data, resumed), amp=amp, resume=True)
    assert runs.same_weights(resumed / "epoch_2.pth", last)

    apis.test(runs.tiny(data, whole, WORKERS), last, amp=amp)
    expected = logits_of(SIDInferencer(last, device="cpu"), data / "test")
    found = runs.logits(whole / "predictions.csv")
    assert found == pytest.approx(expected, abs=0.05 if amp else 1e-4)


def test_a_gpus_checkpoint_resumes_on_a_cpu(data, tmp_path):
    apis.train(runs.tiny(data, tmp_path, {"train_cfg.max_epochs": 1}))
    runs.tool("train.py", "safe_folder", "--resume", *runs.tiny_arguments(data, tmp_path))
    assert (tmp_path / "epoch_2.pth").exists()


def test_one_rank_trains_and_tests_over_nccl(data, tmp_path):
    arguments, gpu = runs.tiny_arguments(data, tmp_path), {"CUDA_VISIBLE_DEVICES": "0"}
    runs.tool("dist_train.sh", "safe_folder", 1, *arguments, env=gpu)
    runs.tool("dist_test.sh", "safe_folder", best := tmp_path / "best.pth", 1, *arguments, env=gpu)
    expected = logits_of(SIDInferencer(best, device="cpu"), data / "test")
    assert runs.logits(tmp_path / "predictions.csv") == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("amp", [False, True])
def test_acmf_resumes_exactly(faces, tmp_path, amp):
    apis.train(face_runs.tiny(faces, tmp_path / "a", XCEPTION), amp=amp)
    first = tmp_path / "a/epoch_1.pth"
    apis.train(face_runs.tiny(faces, tmp_path / "b", XCEPTION), amp=amp, resume=first)
    assert runs.same_weights(tmp_path / "a/epoch_2.pth", tmp_path / "b/epoch_2.pth")


@pytest.mark.parametrize("mode", ["released", "paper"])
def test_fac_adapts_in_a_test_run_and_repeats(faces, acmf, tmp_path, mode):
    def scored(name, hooks):
        options = XCEPTION | {"custom_hooks": hooks}
        return runs.logits(face_runs.scored(faces, acmf, tmp_path / name, options))

    hooks = [XCEPTION["custom_hooks"][0] | {"mode": mode}]
    assert scored("first", hooks) == scored("second", hooks) != scored("unadapted", [])


@pytest.mark.parametrize(
    ("method", "options", "tolerance"),
    [
        ("safe", [], 1e-4),
        ("npr", [], 1e-4),
        ("safe", ["--grid", "2"], 1e-4),
        ("safe", ["--precision", "bf16"], 0.1),
    ],
)
def test_detect_gives_a_cpus_rows(uploads, tmp_path, method, options, tolerance):
    state = plain.seed_weights(getattr(plain, method)()).state_dict()
    torch.save({"model": state}, weights := tmp_path / "weights.pth")

    def detect(device, *options):
        out = tmp_path / f"{device}.csv"
        arguments = [uploads, "--model", weights, "--device", device, "--out", out, *options]
        assert main(["detect", *map(str, arguments)]) == 1
        facts = ("path", "error", "width", "height", "padded", "crops")
        return runs.logits(out), [[row[name] for name in facts] for row in runs.rows(out)]

    found, facts = detect("cuda", *options)
    expected, expected_facts = detect("cpu", *([] if "bf16" in options else options))
    assert facts == expected_facts
    assert found == pytest.approx(expected, abs=tolerance, rel=tolerance)


def test_a_face_model_scores_as_on_a_cpu_and_adapts_alike_twice(faces, acmf):
    crops = sorted((faces / "test").rglob("*.png"))[:2]
    assert crops

    def scored(device, adapt):
        return logits_of(SIDInferencer(acmf, device, aligned=True, adapt=adapt), crops)

    unadapted = scored("cuda", adapt=False)
    assert unadapted == pytest.approx(scored("cpu", adapt=False), abs=1e-4)
    assert scored("cuda", adapt=True) == scored("cuda", adapt=True) != unadapted
