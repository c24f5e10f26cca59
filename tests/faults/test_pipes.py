"""A reader that leaves ends a command with status 141, and with nothing said."""

import os
import sys
import threading
from functools import partial

import pytest

from tests.faults.commands import slow

PRINTERS = [
    *("--help", "--version", "models", "detect", "test", "evaluate", "faces", "audit"),
    *("calibrate", "stress", *map(slow, ("explain", "export", "synthesize", "retrain", "demo"))),
]


def _buffer_as_python_does():
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115


def _closed(*numbers, after=0):
    """Give the streams a pipe whose reader leaves after some lines."""
    reader, writer = os.pipe()
    for number in numbers:
        os.dup2(writer, number)
    _buffer_as_python_does()

    def head():
        with open(reader, "rb", buffering=0) as lines:
            for _ in range(after):
                lines.readline()

    threading.Thread(target=head).start() if after else head()


def _full():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)
    _buffer_as_python_does()


@pytest.mark.parametrize("name", PRINTERS)
def test_a_reader_that_has_left(commands, tmp_path, name):
    ended = commands.run(name, tmp_path, before=partial(_closed, 1))
    assert ended.status == 141, ended.err
    assert not any(word in ended.err for word in ("Traceback", "Broken")), ended.err


@pytest.mark.parametrize("name", ["train", "faces", "detect.csv"])
def test_a_reader_of_both_streams_that_has_left(commands, tmp_path, name):
    assert commands.run(name, tmp_path, before=partial(_closed, 1, 2)).status == 141


def test_training_stops_for_head(commands, tmp_path):
    before = partial(_closed, 1, 2, after=1)
    endless = ["train_cfg.max_epochs=100000", "default_hooks.checkpoint.max_keep_ckpts=1"]
    ended = commands.run(
        "train", tmp_path, *endless, "train_dataloader.num_workers=0", before=before
    )
    assert ended.status == 141


@pytest.mark.parametrize("name", ["models", "detect", "evaluate"])
def test_standard_output_on_a_full_disk(commands, tmp_path, name):
    ended = commands.run(name, tmp_path, before=_full)
    assert ended.status == 2
    assert "No space left on device" in ended.err.splitlines()[-1]
    assert "Traceback" not in ended.err
