"""Strike a command at a chosen moment of its work, on a fast machine or a slow one.

A moment is counted in steps: the files that the command reads, the changes that it makes to files,
its updates of the weights, or the modules that it imports.
``python -m tests.faults.moments JSON ARGUMENTS`` is ``mmsid`` with a strike.
"""

import json
import os
import random
import runpy
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

FULL = os.environ.get("MMSID_FULL_FAULTS") == "1"
_KINDS = ("read", "write", "save", "update", "import")
_WRITES = os.O_WRONLY | os.O_RDWR
_MEDIA = (".png", ".webp", ".mp4", "predictions.csv")


class Strike(NamedTuple):
    """For ``before`` in ``tests.forked``. With no ``step``, it only counts.

    Attributes:
        tally: A folder in which all of the command's processes count their steps.
        kind: ``read``, ``write``, ``update``, ``import``, or ``save`` for the start and the end of
            an atomic write.
        delay: Seconds from the step to the signal. With none, the step never ends.
        whom: The process ``group``, the ``main`` process, the ``self`` that takes the step, or
            the group of the ``launcher``.
        rank: The one rank that counts, if there are several.
    """

    tally: str
    kind: str = ""
    step: int = 0
    delay: float = 0
    number: int = signal.SIGKILL
    whom: str = "group"
    rank: int = 0

    def __call__(self):
        if int(os.environ.get("RANK", 0)) != self.rank:
            return
        os.makedirs(self.tally, exist_ok=True)
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        files = {kind: os.open(f"{self.tally}/{kind}", flags) for kind in _KINDS}
        targets = {"group": 0, "main": os.getpid(), "launcher": -os.getppid()}
        here, lock = os.getcwd() + os.sep, threading.Lock()

        def send():
            os.kill(targets.get(self.whom, os.getpid()), self.number)

        def hook(event, args):
            if kind := _kind(event, args, here):
                with lock:
                    os.write(files[kind], b".")
                    due = kind == self.kind and os.fstat(files[kind]).st_size >= self.step
                if due and self._is_first():
                    timer = threading.Timer(self.delay, send)
                    timer.daemon = False  # The process cannot end before it.
                    timer.start()
                    while not self.delay:
                        time.sleep(1)

        if self.kind in ("", "update"):
            from torch.optim.optimizer import register_optimizer_step_pre_hook

            register_optimizer_step_pre_hook(lambda *_: hook("update", ()))
        sys.addaudithook(hook)

    def _is_first(self):
        with suppress(FileExistsError):
            os.symlink("struck", f"{self.tally}/struck")
            return True

    def steps(self, kind):
        return os.path.getsize(f"{self.tally}/{kind}")


def _kind(event, args, here):
    if event in ("update", "import"):
        return event
    if event not in ("open", "os.rename", "os.remove") or isinstance(args[0], int):
        return None
    path = os.path.abspath(os.fsdecode(args[0]))
    if event == "open" and not args[2] & _WRITES:
        return "read" if path.endswith(_MEDIA) else None
    if not path.startswith(here):
        return None
    return "save" if path.endswith(".partial") and event != "os.remove" else "write"


def numbers(quick):
    """One for each moment to try."""
    return range(20 if FULL else quick)


def chosen(counted, tally, seed, kinds, **options):
    """A strike at a random one of the steps that ``counted`` saw in an undisturbed run."""
    kinds = [kind for kind in kinds if counted.steps(kind)]
    rng, kind = random.Random(f"moment {seed}"), kinds[seed % len(kinds)]
    delay = rng.uniform(0.0005, 0.01) if seed % 4 in (1, 2) else 0
    return Strike(str(tally), kind, rng.randint(1, counted.steps(kind)), delay, **options)


def survivors(folder, seconds=60):
    """The processes that still work in a test's folder after a wait. They are then ended."""
    deadline = time.monotonic() + seconds
    while (left := _working_in(folder)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in left:
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    return left


def _working_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [int(link.name)] * (link / "cwd").samefile(folder)
    return found


if __name__ == "__main__":
    Strike(*json.loads(sys.argv.pop(1)))()
    runpy.run_module("mmsid", run_name="__main__")
