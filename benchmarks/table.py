"""The table's rows, and the machine that they are from."""

import platform
from pathlib import Path
from typing import NamedTuple

import torch

from mmsid.cores import cores_per_rank
from mmsid.engine.hardware import has_bf16

HEADER = "| Work | Reference | mmsid | Ratio | Target |\n|---|---|---|---|---|"


class Row(NamedTuple):
    """One piece of work, with its times in seconds.

    Attributes:
        target: The least ratio to the reference that will do, or None for a row that only informs.
        limit: The most seconds that will do, where there is no reference.
        note: What else was measured, such as memory.
    """

    work: str
    ours: float
    reference: float | None = None
    target: float | None = 2
    limit: float | None = None
    note: str = ""

    def __str__(self) -> str:
        reference = ratio = target = ""
        if self.reference is not None:
            times = self.reference / self.ours
            reference, ratio = _time(self.reference), f"{_three_digits(times)}x"
            if self.target:
                target = _verdict(f"{self.target:g}x", times >= self.target)
        elif self.limit:
            target = _verdict(f"{self.limit:g} s", self.ours <= self.limit)
        ours = ", ".join(filter(None, (_time(self.ours), self.note)))
        return f"| {self.work} | {reference} | {ours} | {ratio} | {target} |"


def _time(seconds: float) -> str:
    return f"{_three_digits(seconds)} s" if seconds >= 1 else f"{_three_digits(seconds * 1000)} ms"


def _three_digits(value: float) -> str:
    return f"{value:,.{2 - (value >= 10) - (value >= 100)}f}"


def _verdict(target: str, met: bool) -> str:
    return f"{target}, met" if met else f"**{target}, missed**"


def hardware() -> str:
    """The GPU if there is one, the processor, its cores, and PyTorch's version."""
    name = platform.processor() or platform.machine()
    if (cpuinfo := Path("/proc/cpuinfo")).exists():
        lines = (line.partition(":") for line in cpuinfo.read_text().splitlines())
        info = {key.strip(): value.strip() for key, _, value in lines}
        if "cpu family" in info:
            name = f"{info['model name']} (family {info['cpu family']}, model {info['model']})"
    card = f"{torch.cuda.get_device_name()} on " if torch.cuda.is_available() else ""
    bf16 = "with" if has_bf16("cpu") else "without"
    return f"{card}{name}, {cores_per_rank()} cores {bf16} bf16, PyTorch {torch.__version__}"
