"""A wrong example fails, wherever on a page it stands."""

import subprocess

import pytest

from mmsid import InputError, cli
from tests.docs.pages import examples


def test_every_form_of_a_command_is_found():
    page = (
        "Run `mmsid audit\ndata`, not `--crop 3` or `best.pth`.\n\n"
        "| a | `X=1 tools/a.sh b \\| head` |\n\n"
        "    python tools/b.py\n\n    data/train  data/val\n\n"
        "```sh\nls `pwd`\n```\n```\nmake test\n```\n```text\nmmsid prints this\n```\n"
        "1. In a list:\n   ```python\n   a = 1\n   ```\n```toml\n# b/c.toml\n```\n"
    )
    assert [(example.line, example.kind, example.text.strip()) for example in examples(page)] == [
        (1, "shell", "mmsid audit data"),
        (4, "shell", "X=1 tools/a.sh b | head"),
        (6, "shell", "python tools/b.py"),
        (10, "shell", "ls `pwd`"),
        (13, "shell", "make test"),
        (20, "python", "a = 1"),
        (23, "file", "# b/c.toml"),
    ]


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("`mmsid detect photo.jpg --no-such-option`", "unrecognized arguments"),
        ("`mmsid detcet`", "invalid choice"),
        ("`mmsid detect unknown.jpg`", "unknown.jpg"),
        ("`tools/dist_train.sh safe_folder`", "Usage"),
        ("`tools/dist_train.sh no_such 2`", "no config 'no_such'"),
        ("`mmsid train safe_folder --cfg-options model.head.x=1`", "unexpected keyword"),
        ("```bash\nmmsid models\ndocker run mmsid\n```", "docker: command not found"),
        ("```console\n$ mmsid models\n```", "Nothing runs the console"),
        ("`make nothing`", "non-zero exit status"),
        ("`pip install '.[nothing]'`", "nothing"),
        ("`python -m benchmarks nothing`", "nothing"),
        ("```python\nimport mmsid\n\nmmsid.nothing()\n```", "no attribute 'nothing'"),
        ("```python\npipeline = [dict(type='mmsid.RandomFlip', prob=2)]\n```", "prob"),
        ("```python\nunknown = dict(type='mmsid.RandomFlip')\n```", "unknown"),
        ("```python\nimport socket\n\nsocket.getaddrinfo('localhost', 1)\n```", "the network"),
    ],
)
def test_a_wrong_example_fails(follow, page, message):
    kinds = (AssertionError, AttributeError, KeyError, InputError, subprocess.CalledProcessError)
    with pytest.raises(kinds) as caught:
        follow("docs/new.md", page)
    assert message in str(caught.value)


def test_a_command_that_leaves_an_old_file_in_place_of_its_own_fails(follow, monkeypatch):
    monkeypatch.setattr(cli, "main", lambda words: 0)
    with pytest.raises(AssertionError, match=r"did not write a\.csv"):
        follow("docs/new.md", "```sh\necho old > a.csv\nmmsid detect photo.jpg --out a.csv\n```")
