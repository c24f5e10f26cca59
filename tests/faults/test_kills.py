"""SIGKILL at any moment, and a second call, give what an undisturbed run does."""

import signal
from multiprocessing import reduction

import pytest

from tests.faults.commands import results
from tests.faults.moments import Strike, chosen, numbers, survivors

KINDS = ["save", "update", "read", "save", "write"]


@pytest.mark.parametrize("moment", numbers(2))
@pytest.mark.parametrize("name", ["train", "detect.csv", "detect.jsonl", "faces"])
def test_a_killed_run_resumes_to_the_same_files(commands, tmp_path, name, moment):
    whole, folder = commands.whole(name), tmp_path / "run"
    kinds = ["read"] if "detect" in name else KINDS  # Rows go to an open file, between reads.
    strike = chosen(whole.counted, tmp_path / "steps", moment + 20 * ("jsonl" in name), kinds)
    assert commands.run(name, folder, before=strike).status == -signal.SIGKILL
    commands.assert_resumes(name, folder)


@pytest.mark.parametrize("name", ["faces", "audit"])
def test_what_killed_saves_leave_does_not_pile_up(commands, tmp_path, name):
    whole, folder = commands.whole(name), tmp_path / "run"
    commands.run(name, folder)
    for attempt in "ab":
        strike = Strike(str(tmp_path / attempt), "save", 2)
        commands.run(name, folder, before=strike)
        assert len(list(folder.rglob("*.partial"))) == 1
    assert commands.run(name, folder).status == whole.ended.status
    assert results(folder) == results(whole.folder)


def test_workers_end_with_the_main_process_whatever_they_are_doing(commands, tmp_path):
    strike = Strike(str(tmp_path / "steps"), "read", 5, whom="main")
    no_audit = "default_hooks.audit.per_class=0"
    ended = commands.run("train", tmp_path / "run", no_audit, before=strike)
    assert ended.status == -signal.SIGKILL
    assert not survivors(tmp_path / "run", 20)


def _hang_up_in_mid_handover():
    """What the main process sees of a worker that is dying, and not yet dead."""
    reduction.send_handle = lambda *_: None


@pytest.mark.parametrize("dead", [True, False])
def test_a_killed_worker_is_named(commands, tmp_path, dead):
    strike = Strike(str(tmp_path / "steps"), "read", 5, whom="self")
    ended = commands.run(
        "test", tmp_path / "run", before=strike if dead else _hang_up_in_mid_handover
    )
    assert ended.status == 2
    assert "num_workers" in ended.err.splitlines()[-1]
    assert "Traceback" not in ended.err
