import subprocess
import sys

import pytest

from mmsid.cli import main
from mmsid.cli.failures import explain
from tests import runs, trees


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "mmsid", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--data-root" in done.stdout
    assert "argparse" in imported
    assert not imported & {"torch", "mmengine", "cv2"}


def test_results_go_to_standard_output_and_the_log_does_not(tmp_path, capsys):
    arguments = runs.tiny_arguments(trees.plain(tmp_path / "data"), tmp_path)
    assert main(["train", "safe_folder", *arguments]) == 0
    assert capsys.readouterr().out == ""
    assert main(["test", "safe_folder", str(tmp_path / "best.pth"), *arguments]) == 0
    out, err = capsys.readouterr()
    assert "AUC" in out
    assert "INFO" not in out
    assert "System environment" not in err
    assert "System environment" in next(tmp_path.glob("2*/*.log")).read_text()


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (None, "data"),
        ([], "no train images"),
        (["train/cats", "train/dogs", "val/cats"], "real"),
        (["train/real", "val/real", "val/fake"], "no fake images"),
        (["train/real", "train/fake"], "--no-validate"),
    ],
)
def test_unusable_data_gets_one_message_before_any_training(tmp_path, capsys, folders, message):
    root = tmp_path / "data"
    if folders is not None:
        root.mkdir()
        trees.folders(root, *folders)
    assert main(["train", "safe_folder", *runs.tiny_arguments(root, tmp_path / "work")]) == 2
    err = capsys.readouterr().err
    assert err.count("mmsid: error: ") == 1
    assert message in err.splitlines()[-1]
    assert "Epoch" not in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "configs/none.py"], "no config file"),
        (["train", "safe_folder", "--cfg-options", "epochs"], "KEY=VALUE"),
        (["train", "safe_folder", "--cfg-options", "model.backbone.type=Nope"], "Nope is not in"),
        (["train", "safe_folder", "--cfg-options", "train_cfg.max_epoch=1"], "'max_epoch'"),
        (["train", "safe_folder", "--launcher", "pytorch"], "torchrun"),
        (["test", "safe_folder", "none.pth"], "No such file"),
        (["test", "safe_folder", "none.pth", "--out", "x.pkl"], "ends in .csv"),
    ],
)
def test_a_wrong_call_names_its_cause(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_an_error_in_a_loader_worker_has_no_traceback(tmp_path, capsys):
    root = trees.plain(tmp_path / "data")
    (root / "train/real/0.png").write_bytes(b"")
    options = {"train_dataloader.num_workers": 1, "train_dataloader.dataset.skip_broken": False}
    assert main(["train", "safe_folder", *runs.tiny_arguments(root, tmp_path, options)]) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last == f"mmsid: error: Cannot read {root}/train/real/0.png: the file is empty"


def test_a_missing_libgl_is_explained_and_a_bug_is_not():
    error = ImportError("libGL.so.1: cannot open shared object file: No such file or directory")
    assert "apt-get install libgl1" in explain(error)
    assert explain(ZeroDivisionError()) is None
