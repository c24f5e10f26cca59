"""Seeded copies of a file's bytes, harmed as users' files are."""

import os
import resource

import numpy as np

from tests import forked

FULL = os.environ.get("MMSID_FULL_FAULTS") == "1"
_SPARE_BYTES = 3 << 30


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


def cap_memory():
    with open("/proc/self/statm") as file:
        most = int(file.read().split()[0]) * resource.getpagesize() + _SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (most, most))


def run(*args, **options):
    """Run a command under caps on time and memory. It must end as its users are told."""
    before = cap_memory if os.path.exists("/proc/self/statm") else None
    ended = forked.run(*args, before=before, **options)
    for sign in ("Traceback", "MemoryError", "allocate"):
        assert sign not in ended.out + ended.err, ended
    assert ended.status in (0, 1, 2), ended
    return ended
