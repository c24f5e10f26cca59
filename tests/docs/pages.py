"""Find the commands and the Python examples of a page."""

import re
from typing import NamedTuple

from tests.runs import CHECKOUT

PAGES = sorted(
    path.relative_to(CHECKOUT).as_posix()
    for pattern in ("README.md", "CONTRIBUTING.md", "docs/*.md", "configs/*/README.md")
    for path in CHECKOUT.glob(pattern)
)
_KINDS = {"bash": "shell", "sh": "shell", "python": "python"}
_NOT_CODE = ("csv", "json", "text")
# Outside a fence that names its language, a command is known by how it starts.
_COMMAND = re.compile(
    r"([A-Z_]+=\S+ +)*"
    r"(mmsid|python3?|torchrun|srun|sbatch|pip|pytest|make|apt-get|git|find|source|ruff|mypy"
    r"|\.venv/\S+|tools/\S+) +\S"
)
_PIECES = re.compile(
    r"^(?P<indent> *)```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$"
    r"|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)"
    r"|`(?P<inline>[^`]+)`",
    re.MULTILINE,
)
_FILE = re.compile(r"# (\S+\.\w+)\n")


class Example(NamedTuple):
    """``kind`` is shell, python, or file for a block whose first line is a comment with a path."""

    line: int
    kind: str
    text: str
    path: str = ""


def examples(markdown):
    found = []
    for piece in _PIECES.finditer(markdown):
        line, language = markdown.count("\n", 0, piece.start()) + 1, piece["language"]
        if piece["inline"]:
            text = " ".join(piece["inline"].split()).replace(r"\|", "|")
        else:
            block = piece["indented"] or piece["fenced"]
            text = re.sub(f"(?m)^{'    ' if piece['indented'] else piece['indent']}", "", block)
        if language and (file := _FILE.match(text)):
            found.append(Example(line, "file", text, file[1]))
        elif language in _KINDS:
            found.append(Example(line, _KINDS[language], text))
        elif language:
            assert language in _NOT_CODE, f"Nothing runs the {language} at line {line}."
        elif _COMMAND.match(text):
            found.append(Example(line, "shell", text))
    return found
