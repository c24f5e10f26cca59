import io
import re
import sys
from collections import Counter

import pytest

from mmsid.io.predictions import Prediction
from mmsid.visualization.table import print_table


@pytest.fixture(autouse=True)
def narrow_pipe(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


def lines(capsys):
    return re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out).splitlines()


def test_a_pipe_gets_each_row_whole_on_one_line(summary_of, capsys):
    name = "a_long_name_" * 10
    print_table(summary_of({name: (1000, 3000)}))
    expected = [name, "50.0", "50.0", "75.0", "75.0", "0.0", "100.0", "1,000", "3,000"]
    (row,) = (line.split() for line in lines(capsys) if name in line)
    assert row[:2] + row[4:] == expected
    assert re.fullmatch(r"\[49.\d, 50.\d\]", " ".join(row[2:4]))


@pytest.mark.parametrize("term", ["xterm", "dumb"])
def test_a_narrow_terminal_gets_every_figure_within_its_width(
    summary_of, capsys, monkeypatch, term
):
    name = "GenImage/stable_diffusion_v_1_4"
    more = [Prediction("s", 1, name, 1.0, padded=True), Prediction("b", 0, name, error="empty")]
    summary = summary_of({name: (9, 1200), "b": (1, 0)}, more, reported={name: {"acc": 9, "ap": 8}})

    def figures(output):
        return Counter(
            x for line in output if "stable_diffusion_v_1_4" in line for x in line.split()[2:]
        )

    print_table(summary)
    piped = lines(capsys)
    monkeypatch.setenv("TERM", term)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(summary)
    shown = lines(capsys)
    assert max(map(len, shown)) <= 80 < max(map(len, piped))
    assert figures(shown) == figures(piped)
    assert figures(piped).total() == 16


def test_names_are_never_markup_or_escapes(summary_of, capsys):
    name = "[bold]:smile:\x1b[2J\udcff"
    print_table(
        summary_of({name: (1, 1)}, [Prediction(name, 0, name, error="[/x]")], absent=[name])
    )
    output = capsys.readouterr().out
    assert output.count(r"[bold]:smile:\x1b[2J\xff") == 3
    assert "[/x]" in output
    assert "\x1b" not in output


def test_an_ascii_stream_gets_escapes(summary_of, monkeypatch):
    stream = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(stream, encoding="ascii"))
    print_table(summary_of({"猫": (1, 1)}))
    assert rb"\u732b" in stream.getvalue()


def test_absent_names_and_the_first_broken_files_follow_the_table(summary_of, capsys):
    broken = [Prediction(f"{i}.png", 1, "a", error="empty") for i in range(8)]
    print_table(summary_of({"a": (1, 1)}, broken, absent=["Ojha"]))
    output = capsys.readouterr().out
    assert "Absent, so not tested: Ojha" in output
    assert re.findall(r"(\d)\.png: empty", output) == list("01234")
    assert "3 more, listed in metrics.json" in output
