"""Which session scores an input, and that the score is the same."""

import multiprocessing
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from mmsid import SIDInferencer
from mmsid.scoring import lone


def test_lone_calls_take_several_cores_and_keep_their_scores(authors_safe, photo):
    inferencer = SIDInferencer(authors_safe, device="cpu", workers=2)
    rows = [inferencer(photo()) for _ in range(5)]
    assert inferencer._score.runtime._wide.session.get_session_options().intra_op_num_threads == 2
    assert rows == [SIDInferencer(authors_safe, device="cpu", workers=1)(photo())] * 5
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit([inferencer(photo()) for _ in rows] != rows), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.fixture
def machine(monkeypatch):
    """A clock that each run moves on, by a time that depends on its number of threads."""
    state = SimpleNamespace(now=0, seconds={1: 2, 4: 1})

    class Runtime(SimpleNamespace):
        def __call__(self, images):
            state.now += state.seconds[self.threads]
            return self.threads

    monkeypatch.setattr(lone, "OnnxRuntime", lambda graph, threads: Runtime(threads=threads))
    monkeypatch.setattr(lone, "time", SimpleNamespace(monotonic=lambda: state.now))
    state.runtime = runtime = lone.Spreading(Runtime(graph=b"", threads=1), 4)

    def threads():
        with runtime.taking_input():
            return runtime(np.zeros(1))

    state.threads = lambda calls: [threads() for _ in range(calls)]
    return state


def test_inputs_that_overlap_get_a_core_each(machine):
    assert machine.threads(4) == [1, 1, 4, 4]
    with machine.runtime.taking_input():
        assert machine.threads(4) == [1] * 4


def test_a_busy_machine_gets_one_core_for_a_while(machine):
    machine.seconds[4] = 3
    assert machine.threads(8) == [1, 1, 4, 4, 4, 1, 1, 1]
    machine.now, machine.seconds[4] = machine.now + 60, 1
    assert machine.threads(5) == [4] * 5
