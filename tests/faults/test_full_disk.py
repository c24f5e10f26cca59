"""No file can grow past a limit, which fails a write halfway as a full disk does."""

import errno
import os
import resource
import shutil
import sys
from functools import partial

import pytest

from tests.faults.commands import results, slow

CAUSE = os.strerror(errno.EFBIG)
NO_WORKERS = [f"{split}_dataloader.num_workers=0" for split in ("train", "test")]


def _limit(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def _limit_once_opened(name, size):
    sys.addaudithook(lambda event, args: event == "open" and name in str(args[0]) and _limit(size))


def assert_names_the_cause(ended, file):
    assert ended.status == 2, ended.err
    assert "Traceback" not in ended.err
    assert ended.err.count(CAUSE) == 1, ended.err
    message = ended.err.splitlines()[-1]
    assert message.startswith("mmsid: error: Cannot write")
    assert CAUSE in message
    assert file in message


@pytest.mark.parametrize("file", ["epoch_2.pth", slow("best.pth")])
def test_the_last_checkpoint_survives(commands, tmp_path, file):
    before = partial(_limit_once_opened, f"{file}.", 4000)  # The name of its partial.
    assert_names_the_cause(commands.run("train", tmp_path, *NO_WORKERS, before=before), file)
    left = results(tmp_path)
    assert "work/epoch_1.pth" in left
    assert f"work/{file}" not in left
    assert not list(tmp_path.rglob("*.partial"))
    commands.assert_resumes("train", tmp_path)


@pytest.mark.parametrize("name", ["train", "test"])
def test_a_log_that_cannot_grow(commands, tmp_path, name):
    assert_names_the_cause(commands.run(name, tmp_path, before=partial(_limit, 4000)), ".log")


def test_workers_with_no_shared_memory(commands, tmp_path):
    ended = commands.run("test", tmp_path, before=partial(_limit_once_opened, ".png", 8000))
    assert ended.status == 2
    assert "shared memory" in ended.err.splitlines()[-1]
    assert "Traceback" not in ended.err


@pytest.mark.parametrize(
    ("name", "size", "file"),
    [
        ("detect.csv", 4000, "detect.csv"),
        ("detect.jsonl", 4000, "detect.jsonl"),
        ("faces", 999, "crops"),
    ],
)
def test_a_growing_output_resumes(commands, tmp_path, name, size, file):
    commands.whole(name)
    assert_names_the_cause(commands.run(name, tmp_path, before=partial(_limit, size)), file)
    commands.assert_resumes(name, tmp_path)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("test", "report.html"),
        ("calibrate", "calibrated.pth"),
        ("evaluate", "metrics.json"),
        ("evaluate", ".html"),
        ("audit", "audit.json"),
        slow("export", "model.onnx"),
        slow("stress", "stress.json"),
    ],
)
def test_an_earlier_result_survives(commands, tmp_path, name, file):
    whole = commands.whole(name).folder
    shutil.copytree(whole, tmp_path, dirs_exist_ok=True)
    before = partial(_limit_once_opened, f"{file}.", 999)  # The name of its partial.
    assert_names_the_cause(commands.run(name, tmp_path, resume=True, before=before), file)
    assert results(tmp_path) == results(whole)
