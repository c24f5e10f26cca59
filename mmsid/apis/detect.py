"""Score files into one predictions file or stream, with nothing lost or doubled after a kill."""

import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path

from mmsid.apis.inferencer import Row, SIDInferencer
from mmsid.errors import require
from mmsid.io.inputs import true_name
from mmsid.io.row_files import SUFFIXES, open_rows
from mmsid.io.writable import check_out

ERROR = "error"


def check_output(out: Path | None, resume: bool, overwrite: bool) -> None:
    """Refuse a wrong call before the model loads."""
    require(not (resume and overwrite), "Pass --resume or --overwrite, not both.")
    require(out or not resume, "--resume needs the file to go on with, as --out.")
    if out:
        check_out(out, SUFFIXES)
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
    may_be_empty: bool = False,
) -> Counter[str]:
    """Score ``paths``, and count the rows by verdict or as errors, earlier ones included.

    Under torchrun, the first rank lists and writes, and the others return no counts.

    Args:
        show: Hears each new row, and None for each input that an earlier run scored.
        may_be_empty: Whether it is no mistake to have no paths.
    """
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        score: Callable[[Iterable[str]], Iterator[Row]] = partial(
            inferencer.stream, background=True
        )
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "TORCHELASTIC_RUN_ID" in os.environ:
            from mmsid.scoring import ranks

            stack.enter_context(ranks.joined())
            if os.environ["RANK"] != "0":
                ranks.follow(inferencer)
                return counts
            score = partial(ranks.lead, inferencer)
        paths = iter(paths)
        first = list(itertools.islice(paths, 1))
        require(first or may_be_empty, "There are no images or videos to score.")
        paths = itertools.chain(first, paths)
        writer = None
        if out:
            writer = stack.enter_context(open_rows(out))
            check_output(out, resume, overwrite)  # Again, now that no other run can write.
            if not resume:
                writer.file.truncate(0)
            done = _Done()
            for row in writer.earlier_rows(inferencer.name):
                if first and not counts:
                    _require_same_place(row["path"], first[0], out)
                done.add(row["path"])
                counts[row["verdict"] or ERROR] += 1
            paths = done.others(paths, show)
        for row in score(paths):
            if writer:
                writer.write(row)
            counts[row["verdict"] or ERROR] += 1
            show(row)
    return counts


def _require_same_place(earlier: str, now: str, out: Path) -> None:
    """From another folder, a file's earlier name would match nothing, and it would get two rows."""
    ending = os.path.join(os.sep, *(part for part in Path(earlier).parts if part != os.pardir))
    require(
        os.path.lexists(earlier) or earlier == now or not os.path.abspath(now).endswith(ending),
        f"{out} calls {now} {earlier}. Resume in the folder where that run started.",
    )


class _Done:
    """The files that have rows, by a hash that is smaller than a path."""

    def __init__(self) -> None:
        self._rows: Counter[int] = Counter()
        self._resolve = lru_cache(1024)(os.path.realpath)

    def add(self, path: str) -> None:
        self._rows[self._key(path)] += 1

    def others(self, paths: Iterator[str], show: Callable[[None], None]) -> Iterator[str]:
        for path in paths:
            if self._rows[key := self._key(path)]:
                self._rows[key] -= 1
                show(None)
            else:
                yield path

    def _key(self, path: str) -> int:
        name = os.fsencode(true_name(path, self._resolve) if "\0" not in path else path)
        return int.from_bytes(hashlib.blake2b(name, digest_size=11).digest())
