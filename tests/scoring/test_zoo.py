import functools
import http.server
import subprocess
import threading

import pytest

import mmsid
from mmsid import InputError
from mmsid.cli import main
from mmsid.scoring import zoo


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The zoo's `safe` entry, moved to a local server that holds this file."""
    (file := tmp_path / "weights.pth").write_bytes(b"some weights")
    blob = subprocess.check_output(["git", "hash-object", file], text=True).strip()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        source = f"http://127.0.0.1:{server.server_port}/{file.name}"
        monkeypatch.setitem(zoo.ZOO, "safe", zoo.ZOO["safe"]._replace(source=source, blob=blob))
        monkeypatch.setenv("MMSID_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file
        server.shutdown()


def test_a_download_is_verified_and_kept(served):
    name, path = zoo.locate("SAFE")
    served.unlink()
    assert (name, path.read_bytes()) == ("safe", b"some weights")
    assert zoo.locate("safe") == (name, path)


def test_a_damaged_copy_is_fetched_again(served):
    zoo.locate("safe")[1].write_bytes(b"some")
    assert zoo.locate("safe")[1].read_bytes() == b"some weights"


@pytest.mark.parametrize("spoil", [lambda file: file.unlink(), lambda file: file.write_text("x")])
def test_a_failed_download_keeps_nothing_and_says_what_to_fetch(served, tmp_path, spoil):
    spoil(served)
    with pytest.raises(InputError, match=r"Fetch http\S+/weights.pth and pass it as --model FILE"):
        zoo.locate("safe")
    assert not (tmp_path / "cache").exists()


def test_the_list_says_what_each_model_is_for_and_its_terms(capsys):
    assert main(["models"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert {"sturdy", "safe", "npr"} <= set(mmsid.list_models())
    for entry in zoo.ZOO.values():
        assert all(fact in text for fact in entry[:-1])
