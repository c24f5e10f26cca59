"""The links and the options that the pages name exist, and every option has a page."""

import re

import pytest

from mmsid import cli
from tests.docs.pages import PAGES
from tests.runs import CHECKOUT


def anchors(path):
    prose = re.sub(r"(?s)```.*?```", "", path.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    path, dead = CHECKOUT / page, []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        if not target.exists() or (anchor and anchor not in anchors(target)):
            dead.append(f"{file}#{anchor}")
    assert not dead


def test_the_readme_lists_every_page():
    readme = (CHECKOUT / "README.md").read_text()
    assert [page for page in PAGES if page.startswith("docs/") and f"({page})" not in readme] == []


def test_the_pages_and_the_commands_have_the_same_options(capsys):
    def help_of(*words):
        with pytest.raises(SystemExit):
            cli.main([*words, "--help"])
        return capsys.readouterr().out

    commands = re.findall(r"(?m)^    (\w+)", help_of())
    usages = "".join(help_of(command).partition("\n\n")[0] for command in commands)
    offered = set(re.findall(r"--[a-z][\w-]+", usages))
    text = "".join((CHECKOUT / page).read_text() for page in PAGES)
    assert set(re.findall(r"`(--[a-z][\w-]+)", text)) - offered == set()
    assert offered - set(re.findall(r"--[a-z][\w-]+", text)) == set()
