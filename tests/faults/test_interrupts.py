"""Ctrl-C ends a command at once and in silence, though a thread or a worker is still at work."""

import json
import os
import pty
import signal
import subprocess
import sys
from functools import partial

import pytest

from tests import runs
from tests.faults.commands import ENV, slow
from tests.faults.moments import Strike, chosen, numbers, survivors

READERS = ["train", "detect.csv", "faces", "audit", "stress", "calibrate", "evaluate"]
OTHERS = ["test", "explain", "synthesize", "retrain", "export"]


def assert_quiet(status, err):
    assert status == 130, err
    assert not any(word in err for word in ("Traceback", "KeyboardInterrupt", "rror")), err


@pytest.mark.parametrize("moment", numbers(1)[:3])
@pytest.mark.parametrize("name", [*READERS, *map(slow, OTHERS)])
def test_an_interrupted_command_can_be_called_again(commands, tmp_path, name, moment):
    folder, kinds = tmp_path / "run", ["import" if name == "export" else "read", "save", "write"]
    counted = commands.whole(name).counted
    strike = chosen(counted, tmp_path / "steps", moment, kinds, number=signal.SIGINT)
    ended = commands.run(name, folder, before=strike._replace(delay=0))
    assert_quiet(ended.status, ended.err)
    assert not survivors(folder)
    assert not list(folder.rglob("*.partial"))
    commands.assert_resumes(name, folder)


@pytest.mark.parametrize("moment", numbers(1))
def test_training_is_interrupted_between_its_steps(commands, tmp_path, moment):
    counted, folder = commands.whole("train").counted, tmp_path / "run"
    strike = chosen(counted, tmp_path / "steps", 4 * moment + 1, ["update"], number=signal.SIGINT)
    ended = commands.run("train", folder, "train_cfg.max_epochs=1000", before=strike)
    assert_quiet(ended.status, ended.err)
    assert not survivors(folder)


def test_an_interrupted_save_leaves_nothing(commands, tmp_path):
    strike = Strike(str(tmp_path / "steps"), "save", 2, number=signal.SIGINT)
    assert commands.run("audit", tmp_path / "run", before=strike).status == 130
    assert not list((tmp_path / "run").iterdir())


@pytest.mark.parametrize("moment", numbers(3))
def test_an_interrupt_among_the_imports(commands, tmp_path, moment):
    """Libraries turn a KeyboardInterrupt into other errors there, or swallow it."""
    step = 30 + 11 * moment**2 if moment < 15 else 100 * moment
    strike = Strike(str(tmp_path / "steps"), "import", step, 0.001 * (moment % 2), signal.SIGINT)
    name = ("train", "demo", "test")[moment % 3]
    ended = subprocess.run(
        [
            sys.executable,
            "-m",
            "tests.faults.moments",
            json.dumps(strike),
            *commands.arguments(name),
        ],
        cwd=tmp_path,
        env=os.environ | ENV | {"PYTHONPATH": str(runs.CHECKOUT)},
        start_new_session=True,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert_quiet(ended.returncode, ended.stderr)


def _on_terminal(name, strike):
    os.dup2(os.open(name, os.O_WRONLY | os.O_NOCTTY), 2)
    strike()


def test_a_progress_bar_gives_the_cursor_back(commands, tmp_path):
    screen, terminal = pty.openpty()
    strike = Strike(str(tmp_path / "steps"), "write", 1, number=signal.SIGINT)
    before = partial(_on_terminal, os.ttyname(terminal), strike)
    ended = commands.run("faces", tmp_path / "run", before=before, env={"TERM": "xterm"})
    os.write(terminal, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert ended.status == 130
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")
