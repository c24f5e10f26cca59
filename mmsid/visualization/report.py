"""The HTML report: one file that needs no other, and no network."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mmsid.visualization.audit import build_audit
from mmsid.visualization.gallery import build_gallery
from mmsid.visualization.plots import build_plots
from mmsid.visualization.results import DIFFERENCE, PAIRED, build_details, build_table
from mmsid.visualization.stress_curves import build_stress
from mmsid.visualization.text import printable

MARK = b'<meta name="generator" content="mmsid">'


def render_report(
    summary: Mapping[str, Any],
    title: str,
    notes: Sequence[str] = (),
    facts: Mapping[str, str] | None = None,
    *,
    stress: Mapping[str, Any] | None = None,
    audit: Mapping[str, Any] | None = None,
    config: str = "",
    thumbnails: bool = False,
) -> str:
    """The page for a summary. It always encodes as UTF-8, whatever the files are called.

    Args:
        summary: The result of :func:`mmsid.evaluation.summary.summarize`, or of
            :func:`mmsid.evaluation.comparison.compare`.
        title: The page's heading.
        notes: What a reader must know before reading the table.
        facts: What was run, such as the model, the data and the config.
        stress: The content of ``stress.json``.
        audit: The content of ``audit.json``.
        config: The whole config, as text.
        thumbnails: Whether to read the files of the worst mistakes, and embed small copies.
    """
    runs = dict(zip("AB", summary["runs"], strict=True)) if "runs" in summary else {"": summary}
    tables = [(name, build_table(run)) for name, run in runs.items()]
    table = tables[0][1]
    table.footnotes.append(("", "Under each rate is its 95% interval."))
    details = [
        (f"{heading} ({name})" if name else heading, part)
        for name, run in runs.items()
        for heading, part in build_details(run).items()
    ]
    if change := summary.get("difference"):
        signed = build_table(change, signed=True)._replace(footnotes=[("", PAIRED)])
        tables.insert(0, (DIFFERENCE, signed))
        more = build_details(change, signed=True)
        details += [(f"{heading} ({DIFFERENCE})", part) for heading, part in more.items()]
    environment = Environment(
        loader=PackageLoader("mmsid.visualization", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        table=table,
        tables=tables,
        details=details,
        plots=build_plots({name: run.get("curves", {}) for name, run in runs.items()}),
        plotted="videos" if any("frames_per_video" in run for run in runs.values()) else "images",
        stress=stress and build_stress(stress),
        audit=audit and build_audit(audit),
        gallery=build_gallery({n: run.get("mistakes", ()) for n, run in runs.items()}, thumbnails),
        config="\n".join(map(printable, config.splitlines())),
        title=printable(title),
        notes=[printable(note) for note in notes],
        facts=[(printable(name), printable(value)) for name, value in (facts or {}).items()],
    )
