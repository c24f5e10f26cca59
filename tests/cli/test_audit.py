import pytest

from mmsid.cli import main
from tests.pictures import fill, picture, save


def test_a_fair_set_is_quiet_and_a_biased_one_gets_advice(tmp_path, capsys):
    fill(tmp_path / "real", range(10))
    fill(tmp_path / "fake", range(10, 20))
    assert main(["audit", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[-1].startswith("No shortcut found")
    assert err == ""

    for file in tmp_path.glob("real/*"):
        file.unlink()
    fill(tmp_path / "real", range(10), suffix=".jpg")
    assert main(["audit", str(tmp_path)]) == 1
    out = capsys.readouterr().out
    assert "through container" in out
    assert "What to do" in out


def test_a_terminal_gets_a_progress_bar_on_standard_error(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    fill(tmp_path / "real", range(3))
    assert main(["audit", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    assert "3/3" in err
    assert "\x1b" not in out


def test_names_are_shown_and_not_obeyed(tmp_path, capsys):
    name = "[bold]\x1b[2J\n\udcff.png"
    save(tmp_path / "train/real/0.png", picture(0))
    save(tmp_path / "test/real" / name, picture(0))
    (tmp_path / "train/real" / name).touch()
    assert main(["audit", str(tmp_path), "--out", str(tmp_path / "audit.json")]) == 1
    assert capsys.readouterr().out.count(r"[bold]\x1b[2J\n\xff.png") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "does not exist"),
        ([""], "does not exist"),
        (["empty"], "has no"),
        (["broken"], "None of the images"),
        (["good/real/0.png"], "not a folder"),
        (["good", "--out", "audit.csv"], ".json"),
        (["good", "--workers", "0"], "--workers"),
        (["good", "--crop", "-1"], "--crop"),
    ],
)
def test_a_wrong_call_gets_one_message(tmp_path, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    fill(tmp_path / "good/real", [0])
    fill(tmp_path / "broken/real", [0])[0].write_bytes(b"")
    assert main(["audit", *arguments]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
