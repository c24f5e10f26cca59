"""Strike a command at a chosen moment of its work, on a fast machine or a slow one.

A moment is counted in steps: the files that the command reads, the changes that it makes, or the
modules that it imports. ``python -m tests.faults.moments JSON ARGUMENTS`` is ``mmsid``, struck.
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
_WRITES = os.O_WRONLY | os.O_RDWR
_MEDIA = (".png", ".webp", ".mp4", "predictions.csv")


class Strike(NamedTuple):
    """For ``before`` in ``tests.forked``. With no ``step``, it only counts.

    Attributes:
        tally: A folder in which all of the command's processes count their steps.
        kind: ``read``, ``write`` or ``import``.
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
        files = {k: os.open(f"{self.tally}/{k}", flags) for k in ("read", "write", "import")}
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
                    threading.Timer(self.delay, send).start()
                    while not self.delay:
                        time.sleep(1)

        sys.addaudithook(hook)

    def _is_first(self):
        with suppress(FileExistsError):
            os.symlink("struck", f"{self.tally}/struck")
            return True

    def steps(self, kind):
        return os.path.getsize(f"{self.tally}/{kind}")


def _kind(event, args, here):
    if event == "import":
        return "import"
    if event not in ("open", "os.rename", "os.remove") or isinstance(args[0], int):
        return None
    path = os.path.abspath(os.fsdecode(args[0]))
    if event == "open" and not args[2] & _WRITES:
        return "read" if path.endswith(_MEDIA) else None
    return "write" if path.startswith(here) else None


def numbers(quick):
    """One for each moment to try."""
    return range(20 if FULL else quick)


def chosen(counted, tally, seed, kinds=("write", "read"), **options):
    """A strike at a random one of the steps that ``counted`` saw in an undisturbed run."""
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
