"""The speed table's arithmetic and its reach. Nothing here depends on how long anything takes."""

import re
import subprocess
import sys

import pytest

from benchmarks.table import HEADER, Row
from benchmarks.timing import best
from mmsid.cli import main
from tests.runs import CHECKOUT


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        (Row("a", 0.01, 0.025), "25.0 ms | 10.0 ms | 2.50x | 2x, met"),
        (Row("a", 2, 5.98, target=3), "5.98 s | 2.00 s | 2.99x | **3x, missed**"),
        (Row("a", 1, 1200, target=None, note="9 MiB"), "1,200 s | 1.00 s, 9 MiB | 1,200x | "),
        (Row("a", 0.31, limit=0.3), " | 310 ms |  | **0.3 s, missed**"),
    ],
)
def test_a_row_judges_its_own_times(row, cells):
    assert str(row) == f"| a | {cells} |"


def test_contenders_take_turns_and_warming_up_is_not_counted():
    calls, ticks = [], iter([0, 1, 0, 1, 0, 8, 0, 4, 0, 6, 0, 10])
    contenders = {name: lambda name=name: calls.append(name) for name in "ab"}
    assert best(contenders, rounds=2, items=2, clock=ticks.__next__) == {"a": 3, "b": 2}
    assert calls == list("ababab")


def test_the_documented_table_times_every_command(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    commands = re.findall(r"^    (\w+)\b", capsys.readouterr().out, re.MULTILINE)
    table = (CHECKOUT / "docs/speed.md").read_text().partition(HEADER)[2].partition("\n\n")[0]
    assert "detect" in commands
    assert [name for name in commands if f"`mmsid {name}" not in table] == []


def test_quick_parts_print_a_table():
    command = [sys.executable, "-m", "benchmarks", "--quick", "listing", "mfr"]
    out = subprocess.check_output(command, cwd=CHECKOUT, text=True)
    rows = out.partition(HEADER)[2].strip().splitlines()
    assert [row.count("|") for row in rows] == [6] * 3
