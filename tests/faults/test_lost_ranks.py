"""One of two ranks dies: the job ends and leaves no process, and a second job finishes it."""

import json
import signal
import socket
from functools import cache

import pytest

from tests import runs
from tests.faults.commands import ENV, results, slow
from tests.faults.moments import Strike, survivors

MOMENTS = {"train": ("update", 3), "test": ("read", 2), "detect.csv": ("read", 9)}


def on_two_nodes(commands, name, folder, **options):
    """Two ranks with no launcher to stop either, as when a whole machine is lost."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    env = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "TORCHELASTIC_RUN_ID": "test"}
    env |= {"WORLD_SIZE": 2, "OMP_NUM_THREADS": 1}
    envs = [env | {"RANK": rank, "LOCAL_RANK": 0} for rank in (0, 1)]
    commands.arguments(name)  # Whatever the command needs is made before either rank waits.
    ranks = [commands.start(name, folder, env=env, **options) for env in envs]
    return [rank.wait(120) for rank in ranks]


@pytest.fixture(scope="module")
def undisturbed(commands, tmp_path_factory):
    @cache
    def run(name):
        folder = tmp_path_factory.mktemp("undisturbed")
        first, other = on_two_nodes(commands, name, folder)
        assert (first.status, other.status) == (commands.whole(name).ended.status, 0), first.err
        return results(folder)

    return run


@pytest.mark.parametrize(
    ("name", "rank"),
    [
        *(("train", 1), ("detect.csv", 0)),
        *(slow("train", 0), slow("test", 0), slow("test", 1), slow("detect.csv", 1)),
    ],
)
def test_the_other_rank_ends_by_itself(commands, undisturbed, tmp_path, name, rank):
    folder = tmp_path / "run"
    strike = Strike(str(tmp_path / "steps"), *MOMENTS[name], whom="main", rank=rank)
    ended = on_two_nodes(commands, name, folder, before=strike)
    assert (ended[rank].status, ended[1 - rank].status) == (-signal.SIGKILL, 2), ended[1 - rank].err
    assert "Another rank has stopped" in ended[1 - rank].err.splitlines()[-1]
    assert "Traceback" not in ended[0].err + ended[1].err
    assert not survivors(folder)
    on_two_nodes(commands, name, folder, resume=True)
    assert results(folder) == undisturbed(name)


KILL = {"whom": "main"}
CTRL_C = {"whom": "launcher", "number": signal.SIGINT}


@pytest.mark.parametrize(
    ("name", "how", "status"),
    [
        ("detect.csv", KILL | {"rank": 1}, 1),
        *(slow(name, KILL | {"rank": rank}, 1) for name in ("train", "test") for rank in (0, 1)),
        slow("detect.csv", KILL, 1),
        *(slow(name, CTRL_C, 130) for name in ("train", "test", "detect.csv")),
        ("detect.csv", {"whom": "launcher"}, -signal.SIGKILL),
        slow("train", {"whom": "launcher"}, -signal.SIGKILL),
    ],
    ids=str,
)
def test_a_job_under_torchrun_ends_as_a_whole(commands, undisturbed, tmp_path, name, how, status):
    expected, folder = undisturbed(name), tmp_path / "run"
    folder.mkdir()
    strike = Strike(str(tmp_path / "steps"), *MOMENTS[name], **how)
    job = runs.start_tool(
        "launch.py",
        *(2, "-m", "tests.faults.moments", json.dumps(strike), *commands.arguments(name)),
        env=ENV | {"PYTHONPATH": str(runs.CHECKOUT), "OMP_NUM_THREADS": "1"},
        cwd=folder,
        start_new_session=True,
    )
    try:
        _, err = job.communicate(timeout=120)
    finally:
        left = survivors(folder)
    assert not left
    assert job.returncode == status, err
    assert "Traceback" not in err
    assert (f"Rank {strike.rank} was ended by SIGKILL" in err) == (status == 1)
    on_two_nodes(commands, name, folder, resume=True)
    assert results(folder) == expected
