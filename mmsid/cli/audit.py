"""Check whether format, size or compression alone tells the labels apart, and find leaks."""

import argparse
from collections.abc import Iterator, Mapping
from typing import Any

from mmsid.cli.console import progress_bar, show
from mmsid.cli.shared import add_shared, given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_shared(parser, "data")
    add("--out", metavar="FILE.json", help="where to write the whole result")
    add("--crop", type=int, metavar="PIXELS", help="the side below which an image is padded (256)")
    add_shared(parser, "--workers")


def run(args: argparse.Namespace) -> int:
    from mmsid.apis.audit import audit

    with progress_bar("Reading") as bar:
        result = audit(**given(args), progress=bar)
    show(_lines(result))
    return 0 if result["passed"] else 1


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    from mmsid.visualization.audit import build_audit

    audit = build_audit(result)
    for header, *body in audit.tables:
        rows = [header, *([f"  {title}", *cells] for title, *cells in body)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        yield ""
    yield from audit.findings
    for title, lines in (audit.files | {"What to do": [f"- {s}" for s in audit.advice]}).items():
        if lines:
            yield from ("", f"{title}:", *(f"  {line}" for line in lines))
