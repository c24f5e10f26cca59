"""Seeded copies of a file's bytes, harmed as users' files are."""

import os
import re
import resource
import signal
import sys
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from tests import forked

FULL = os.environ.get("MMSID_FULL_FAULTS") == "1"
_SPARE_BYTES = (3 << 30) + os.cpu_count() * (256 << 20)  # Each thread reserves addresses.
_MOST_SECONDS = 600
_NEXT = "\n<next command>\n"


def _place(data, rng):
    return int(rng.integers(len(data)))


def _block(data, rng):
    start = _place(data, rng)
    return start, min(start + int(rng.choice([16, 128, 512, 4096])), len(data))


def cut(data, rng):
    return data[: _place(data, rng)]


def cut_and_closed(data, rng):
    """Cut short, with its last two bytes put back, as tools that 'repair' a JPEG do."""
    return cut(data, rng) + data[-2:]


def flipped(data, rng):
    at = _place(data, rng)
    return data[:at] + bytes([data[at] ^ 1 << int(rng.integers(8))]) + data[at + 1 :]


def zeroed(data, rng):
    start, end = _block(data, rng)
    return data[:start] + bytes(end - start) + data[end:]


def doubled(data, rng):
    start, end = _block(data, rng)
    return data[:end] + data[start:]


def zero_tail(data, rng):
    """A download that reserved its space, and stopped."""
    return cut(data, rng).ljust(len(data), b"\0")


def header(data, rng):
    """A wrong number among the first bytes, where sizes are."""
    at = _place(data[:200], rng)
    number = [b"\xff\xff\xff\x7f", b"\x7f\xff", b"\x30\x30", b"\x01", b"\0\0"][rng.integers(5)]
    return data[:at] + number + data[at + len(number) :]


def crlf(data):
    return data.replace(b"\n", b"\r\n")


RANDOM = (cut, cut_and_closed, flipped, zeroed, doubled, zero_tail, header)
OTHERS = {
    "empty": b"",
    "zeros": bytes(5000),
    "page": b"<!DOCTYPE html>\n<html><body>404, Not Found</body></html>\n",
    "pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
    "archive": b"PK\x05\x06" + bytes(18),
    "noise": np.random.default_rng(0).bytes(5000),
}


def copies(data, each, seed=0):
    """Yield (kind, bytes): ``each`` of every random kind, then the kinds that have one form."""
    for number, harm in enumerate(RANDOM):
        rng = np.random.default_rng([seed, number])
        for _ in range(each):
            yield harm.__name__, harm(data, rng)
    yield "crlf", crlf(data)
    for content in OTHERS.values():
        yield "other", content


def run_each(jobs, prepare=None):
    """Run many commands in one process, each under caps on time and memory.

    Every one must end as users are told, and never by a traceback.

    Args:
        jobs: Each command's arguments.
        prepare: A picklable function that the process calls first.
    """
    jobs = [list(map(str, job)) for job in jobs]
    process = forked.run(before=partial(_serve, jobs, prepare), seconds=3600)
    outs, errs = process.out.split(_NEXT)[:-1], process.err.split(_NEXT)
    assert (process.status, len(outs)) == (0, len(jobs)), (jobs[len(outs) :][:1], errs[-1])
    ends = [forked.Ended(int(o[-1]), o[:-1], e) for o, e in zip(outs, errs, strict=False)]
    for job, ended in zip(jobs, ends, strict=True):
        assert not re.search("Traceback|MemoryError|allocate", ended.out + ended.err), (job, ended)
        assert ended.status == 0 or ended.err or ended.out, job
    return ends


def _serve(jobs, prepare):
    from mmsid.cli import main
    from mmsid.scoring import loading

    loading._export = lambda *_: b""  # Each checkpoint's conversion would take seconds.
    if prepare:
        prepare()
    if os.path.exists("/proc/self/statm"):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + _SPARE_BYTES,) * 2)
    for job in jobs:
        signal.alarm(_MOST_SECONDS)
        try:
            status = main(job)
        except Exception:
            status = 9
            traceback.print_exc()
        print(status, end=_NEXT, flush=True)
        print(end=_NEXT, file=sys.stderr, flush=True)
    sys.exit(0)


def tally(command, files, outcomes):
    """Print how many copies of each kind met each outcome. ``pytest -s`` shows it."""
    kinds = Counter(kind for kind, _ in outcomes)
    ends = Counter(end if end in ("same", "refused") else f"{end}:{kind}" for kind, end in outcomes)
    print(f"\n{command} on {kinds.total()} {files}: {dict(sorted(ends.items()))}")
