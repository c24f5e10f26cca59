"""Run a script in Bash, and some of its programs in this process, which has the imports."""

import os
import shutil
import subprocess
from pathlib import Path

# Any other program is not found, so a page that needs one fails until it is given a way to run.
TOOLS = ("bash", "cat", "cp", "dirname", "find", "head", "ln", "ls", "mkdir", "tar", "gzip")
_STUB = """#!{bash}
cat >"{folder}/input"
printf '%s\\0' "$PWD" "${{0##*/}}" "$@" >"{folder}/call"
echo >&{ask}
read -ru {answer}
cat "{folder}/output"
"""


def run(script, programs, call, cwd, folder):
    """``call(cwd, words, standard input)`` runs one of ``programs``, and returns its output."""
    (asked, ask), (answer, answering) = os.pipe(), os.pipe()
    bash = shutil.which("bash")
    folder.mkdir()
    for name in TOOLS:
        (folder / name).symlink_to(shutil.which(name))
    for name in programs:
        (folder / name).write_text(_STUB.format(bash=bash, folder=folder, ask=ask, answer=answer))
        (folder / name).chmod(0o755)
    with (folder / "errors").open("w") as errors:
        process = subprocess.Popen(
            [bash, "-euo", "pipefail", "-c", script],
            cwd=cwd,
            env={"PATH": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            pass_fds=(ask, answer),
        )
    os.close(ask)
    os.close(answer)
    with process, open(asked, "rb") as calls, open(answering, "wb", buffering=0) as answers:
        try:
            for _ in calls:
                where, *words = (folder / "call").read_text().split("\0")[:-1]
                output = call(Path(where), words, (folder / "input").read_bytes())
                (folder / "output").write_text(output or "")
                answers.write(b"\n")
        except BaseException:
            process.kill()
            raise
    assert process.returncode == 0, (folder / "errors").read_text()
