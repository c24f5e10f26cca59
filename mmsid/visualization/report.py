"""The HTML report: one file that needs no other, and no network."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mmsid.visualization.results import build_table
from mmsid.visualization.text import printable


def render_report(
    summary: Mapping[str, Any],
    title: str,
    notes: Sequence[str] = (),
    facts: Mapping[str, str] | None = None,
) -> str:
    """The page for a summary. It always encodes as UTF-8, whatever the files are called.

    Args:
        summary: The result of :func:`mmsid.evaluation.summary.summarize`.
        title: The page's heading.
        notes: What a reader must know before reading the table.
        facts: What was run, such as the model, the data and the config.
    """
    environment = Environment(
        loader=PackageLoader("mmsid.visualization", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        table=build_table(summary),
        title=printable(title),
        notes=[printable(note) for note in notes],
        facts=[(printable(name), printable(value)) for name, value in (facts or {}).items()],
    )
