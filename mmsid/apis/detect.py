"""Score files into one predictions file or stream, with nothing lost or doubled after a kill."""

import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from mmsid.apis.inferencer import Row, SIDInferencer
from mmsid.errors import require
from mmsid.io.row_files import RowWriter, format_of, open_rows

ERROR = "error"


def check_output(out: Path | None, resume: bool, overwrite: bool) -> None:
    """Refuse a wrong call before the model loads."""
    require(not (resume and overwrite), "Pass --resume or --overwrite, not both.")
    require(out or not resume, "--resume needs the file to go on with, as --out.")
    if out:
        format_of(out)
        require(
            resume or overwrite or not (out.exists() and out.stat().st_size),
            f"{out} exists. Pass --resume to go on with it, or --overwrite to replace it.",
        )


def detect(
    inferencer: SIDInferencer,
    paths: Iterable[str],
    show: Callable[[Row | None], None],
    out: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Counter[str]:
    """Score ``paths``, and count the rows by verdict or as errors, earlier ones included.

    Under torchrun, the first rank lists and writes, and the others return no counts.

    Args:
        show: Hears each new row, and None for each input that an earlier run scored.
    """
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        score: Callable[[Iterable[str]], Iterator[Row]] = inferencer.stream
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "TORCHELASTIC_RUN_ID" in os.environ:
            from mmsid.scoring import ranks

            stack.enter_context(ranks.joined())
            if os.environ["RANK"] != "0":
                ranks.follow(inferencer)
                return counts
            score = partial(ranks.lead, inferencer)
        paths = iter(paths)
        first = next(paths, None)
        require(first is not None, "There are no images or videos to score.")
        paths = itertools.chain([str(first)], paths)
        writer = None
        if out:
            writer = stack.enter_context(open_rows(out))
            check_output(out, resume, overwrite)  # Again, now that no other run can write.
            if not resume:
                writer.file.truncate(0)
            paths = _not_yet_scored(paths, _earlier(writer, inferencer.name, counts), show)
        for row in score(paths):
            if writer:
                writer.write(row)
            counts[row["verdict"] or ERROR] += 1
            show(row)
    return counts


def _earlier(writer: RowWriter, model: str, counts: Counter[str]) -> Counter[int]:
    done: Counter[int] = Counter()
    for row in writer.earlier_rows(model):
        done[_key(row["path"])] += 1
        counts[row["verdict"] or ERROR] += 1
    return done


def _not_yet_scored(
    paths: Iterator[str], done: Counter[int], show: Callable[[None], None]
) -> Iterator[str]:
    for path in paths:
        if done[key := _key(path)]:
            done[key] -= 1
            show(None)
        else:
            yield path


def _key(path: str) -> int:
    """The same for each spelling of a path, and smaller than the path."""
    return int.from_bytes(
        hashlib.blake2b(os.fsencode(os.path.abspath(path)), digest_size=11).digest()
    )
