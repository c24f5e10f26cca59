"""Run ``mmsid`` as a process of its own, forked from one that has paid for the imports."""

import multiprocessing
import os
import signal
import sys
import tempfile
from contextlib import suppress
from typing import NamedTuple

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


class Ended(NamedTuple):
    status: int  # Minus the signal's number, if one ended it.
    out: str
    err: str


class Command:
    """Starts at once, as the leader of a process group.

    Args:
        env: Changes to the environment.
        before: A picklable function that the new process calls first, as to set a limit.
    """

    def __init__(self, *args, cwd=".", env=None, before=None):
        self.args, self._folder = [str(arg) for arg in args], tempfile.TemporaryDirectory()
        self._files = [os.path.join(self._folder.name, name) for name in ("out", "err")]
        for file in self._files:
            open(file, "w").close()
        setting = os.path.abspath(cwd), {**os.environ, **(env or {})}, self._files, before
        self.process = _CONTEXT.Process(target=_main, args=(self.args, *setting))
        self.process.start()

    def send(self, number=signal.SIGKILL):
        """Signal the command and its workers, as a terminal or a scheduler does."""
        try:
            os.killpg(self.process.pid, number)
        except ProcessLookupError:  # It has ended, or leads no group yet.
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, number)

    def printed(self):
        texts = []
        for name in self._files:
            with open(name, errors="replace") as file:
                texts.append(file.read())
        return texts

    def wait(self, seconds=300):
        self.process.join(seconds)
        if hangs := self.process.is_alive():
            self.send()
            self.process.join()
        with self._folder:
            ended = Ended(self.process.exitcode, *self.printed())
        assert not hangs, f"mmsid {' '.join(self.args)} hangs: {ended}"
        return ended


def run(*args, seconds=300, **options):
    return Command(*args, **options).wait(seconds)


def _main(args, cwd, env, files, before):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update({name: str(value) for name, value in env.items()})
    for number, name in enumerate(files, 1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_APPEND), number)
    multiprocessing.set_start_method(None, force=True)  # The platform's own, for loader workers.
    if "OMP_NUM_THREADS" in env:  # PyTorch read it before the fork.
        sys.modules["torch"].set_num_threads(int(env["OMP_NUM_THREADS"]))
    if before:
        before()
    from mmsid.cli import main

    sys.argv[1:] = args
    sys.exit(main())
