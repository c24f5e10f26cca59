"""A cache that cannot be written, and two commands on one cache or one folder."""

import os
import signal
import time
from functools import partial

import pytest

from tests.faults.commands import results, slow
from tests.faults.moments import Strike


@pytest.mark.parametrize("name", ["detect.csv", slow("train")])
def test_a_cache_that_cannot_be_written_changes_no_result(commands, tmp_path, name):
    whole = commands.whole(name)
    (tmp_path / "file").touch()
    ended = commands.run(name, tmp_path / "run", env={"MMSID_CACHE": tmp_path / "file/cache"})
    assert ended.status == whole.ended.status, ended.err
    assert results(tmp_path / "run") == results(whole.folder)


@pytest.mark.parametrize("name", ["detect.csv", "train"])
def test_two_commands_fill_one_cache_for_a_third(commands, tmp_path, name):
    whole = commands.whole(name)
    start = partial(commands.start, name, env={"MMSID_CACHE": tmp_path / "cache"})
    ended = [command.wait() for command in (start(tmp_path / "a"), start(tmp_path / "b"))]
    ended.append(start(tmp_path / "c").wait())
    for folder, run in zip("abc", ended, strict=True):
        assert run.status == whole.ended.status, run.err
        assert results(tmp_path / folder) == results(whole.folder)
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("name", ["train", "faces", "detect.csv"])
def test_a_second_writer_is_refused_while_the_first_lives(commands, tmp_path, name):
    folder = tmp_path / "run"
    commands.whole(name)
    waits = Strike(str(tmp_path / "steps"), "read", 2, number=signal.SIGCONT)
    first = commands.start(name, folder, before=waits)
    try:
        while not os.path.lexists(tmp_path / "steps/struck"):
            assert first.process.is_alive()
            time.sleep(0.01)
        second = commands.run(name, folder, resume=True)
    finally:
        first.send()
        first.wait()
    assert second.status == 2
    assert "Another run is writing" in second.err.splitlines()[-1]
