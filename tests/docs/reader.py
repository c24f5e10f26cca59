"""Do what a page says, from top to bottom, in a scratch folder."""

import contextlib
import re
import shlex
import sys
from pathlib import Path

import pytest

from mmsid.scoring import zoo
from tests.docs import inputs, pages, programs, shell, snippets, stand_ins

WITH_REAL_NETWORKS = ("docs/extending.md",)


def follow(page, markdown, top, given, capture):
    """Return the words and the config of each training or test that the page starts."""
    examples = [part for example in pages.examples(markdown) for part in _parts(example)]
    script, runs, current = [], [], None
    for number, example in enumerate(examples):
        # Each line of a synopsis is an alternative, so it gets a folder of its own.
        folder = top / (str(number) if "CONFIG" in example.text else "page")
        script += [f"mkdir -p {shlex.quote(str(folder))}", f"cd {shlex.quote(str(folder))}"]
        script.append(f"example {number}")
        if example.kind == "shell":
            script.append(_runnable(example.text))

    with pytest.MonkeyPatch.context() as patch, _forgetting_modules_in(top):
        started = stand_ins.install(patch, keep_backbone=page in WITH_REAL_NETWORKS)
        if page not in WITH_REAL_NETWORKS:
            patch.setattr(zoo, "_SHIPPED", given.made(inputs.STURDY, "sturdy.safetensors").parent)
        run = programs.Programs(patch, capture, top / "site")

        def call(cwd, words, standard_input):
            nonlocal current
            patch.chdir(cwd)
            try:
                if words[0] == "example":
                    current = examples[int(words[1])]
                    return _begin(page, current, given)
                started.clear()
                with run.reading(standard_input):
                    printed = run(*words)
                for cfg in started:
                    runs.append((words, cfg))
                return printed
            except Exception as error:
                error.add_note(f"At {page}:{current.line}: {shlex.join(words)}")
                raise

        shell.run("\n".join(script), ("example", *programs.NAMES), call, top, top / "bin")
    return runs


def _parts(example):
    if example.kind == "shell" and "CONFIG" in example.text and "()" not in example.text:
        return [example._replace(text=line) for line in example.text.splitlines()]
    return [example]


def _runnable(text):
    """The environment that `make` would have made is this one."""
    text = re.sub(r"(?m)^source \.venv/bin/activate\b|\.venv/bin/", "", text)
    return inputs.filled_in(text)


def _begin(page, example, given):
    given.provide(page, inputs.filled_in(example.text), Path.cwd())
    if example.kind == "file":
        Path(example.path).parent.mkdir(parents=True, exist_ok=True)
        Path(example.path).write_text(example.text)
    elif example.kind == "python":
        snippets.run(example.text)


@contextlib.contextmanager
def _forgetting_modules_in(folder):
    try:
        yield
    finally:
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(folder)):
                del sys.modules[name]
