"""Print the tables of sturdy's model card, in Markdown.

Usage: ``python tools/model_card.py CORPUS/manifest.csv [--models sturdy OTHER.pth ...]``. The
manifest's test split is scored. Its columns ``history``, ``source`` and ``family`` make the groups.
"""

import argparse
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from mmsid.apis.synthesize import synthesize
from mmsid.engine.hardware import has_bf16
from mmsid.evaluation.intervals import Sample, estimate
from mmsid.evaluation.sweeps import at
from mmsid.io.labels import FAKE, REAL
from mmsid.io.manifest import parse_label
from mmsid.io.pairs import Compression, compression_of, list_pairs
from mmsid.io.predictions import Prediction
from mmsid.io.tables import read_table
from mmsid.scoring.labelled import LabelledScorer, Scored

COLUMNS = ("path", "label", "split", "source", "history", "family")
CHANGES = {
    "JPEG 75": at("jpeg", 75),
    "WebP 80": at("webp", 80),
    "Rescaled by 0.75": at("rescale", 0.75),
}
VERSIONS = ("As they are", *CHANGES)


def cases(paths: Iterable[str | Path]) -> list[list[Prediction]]:
    return [[Prediction(str(path), REAL, "")] for path in paths]


def logits_of(scored: Scored) -> np.ndarray:
    if broken := [row.path for row in scored.rows if row.error]:
        raise SystemExit(f"Cannot score {broken[0]}.")
    return scored.logits.astype(float)


def round_trips(scorer: LabelledScorer, pairs: Sequence[tuple[str, list[str]]]) -> list[str]:
    """The AUC of reals against their fakes as decoded, and with their JPEG history."""

    def both(compress: Compression | None, img: np.ndarray) -> list[tuple[np.ndarray, bool]]:
        return [scorer.card.prepare(each) for each in (img, compress(img) if compress else img)]

    reals = logits_of(scorer.sweep(cases(real for real, _ in pairs)))[:, 0]
    fakes = [
        logits_of(scorer.score(cases(own[:1]), partial(both, compression_of(real)), 2))[0]
        for real, own in pairs
    ]
    return [auc(reals, column) for column in np.transpose(fakes)]


def auc(reals: np.ndarray, fakes: np.ndarray) -> str:
    labels = np.repeat([REAL, FAKE], [len(reals), len(fakes)])
    sample = Sample(labels, np.concatenate([reals, fakes]), np.arange(len(labels)))
    found = estimate(sample, seeds=("", ""))["auc"]
    return "{:.1f} ({:.1f} to {:.1f})".format(found.value, *found.interval())


def share(chosen: np.ndarray) -> str:
    low, high = binomtest(int(chosen.sum()), len(chosen)).proportion_ci()
    return f"{100 * chosen.mean():.1f} ({100 * low:.1f} to {100 * high:.1f})"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()


def verdict_tables(verdicts: np.ndarray, real: np.ndarray, groups: dict[str, np.ndarray]) -> None:
    table(
        ["Files, in %", "Reals called `fake`", "Fakes called `real`", "`unsure`"],
        (
            [
                name,
                share(said[real] == "fake"),
                share(said[~real] == "real"),
                share(said == "unsure"),
            ]
            for name, said in zip(VERSIONS, verdicts.T, strict=True)
        ),
    )
    wrong = verdicts[:, 0] == np.where(real, "fake", "real")
    table(
        ["As they are, in %", "Files", "Wrong verdict", "`unsure`"],
        (
            [name, chosen.sum(), share(wrong[chosen]), share(verdicts[chosen, 0] == "unsure")]
            for name, chosen in groups.items()
            if chosen.any()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--models", nargs="+", default=["sturdy"], help="the first gets verdicts")
    parser.add_argument("--pairs", type=Path, default=Path("work_dirs/test_pairs"))
    args = parser.parse_args()
    listed = read_table(args.manifest, {name: [name] for name in COLUMNS}, COLUMNS)
    files = [cells for _, cells in listed if cells["split"] == "test"]
    column = {name: np.array([file[name] for file in files]) for name in COLUMNS}
    real = np.array([parse_label(label) == REAL for label in column["label"]])
    folder = args.manifest.parent
    made = synthesize(
        folder,
        args.pairs,
        only=[Path(path) for path in column["path"][real]],
        precision="bf16" if has_bf16() else "fp32",
    )
    if made.failed:  # A stored pair of such a real may be of other pixels.
        raise SystemExit("Cannot make a pair of {}: {}".format(*made.failed.popitem()))
    pairs = list_pairs(args.pairs)
    if len(pairs) != real.sum():
        raise SystemExit(f"{args.pairs} holds {len(pairs)} pairs, for {real.sum()} test reals.")

    scorers = [LabelledScorer(model) for model in args.models]
    tested = cases(folder / path for path in column["path"])
    logits = [logits_of(each.sweep(tested, list(CHANGES.values()))) for each in scorers]
    aucs = [
        [*(auc(each[real], each[~real]) for each in own.T), *round_trips(scorer, pairs)]
        for scorer, own in zip(scorers, logits, strict=True)
    ]
    names = [*VERSIONS, "Reals against their round trips", "The same, with the reals' JPEG history"]
    table(["AUC", *(scorer.file.name for scorer in scorers)], zip(names, *aucs, strict=True))

    screenshot = np.char.find(column["source"], "screenshot") >= 0
    pristine = (column["history"] == "never_jpeg") & ~screenshot
    groups = {
        "Reals, never compressed": real & pristine,
        "Reals, screenshots": real & screenshot,
        "Reals, the rest": real & ~pristine & ~screenshot,
        **{
            f"Fakes, {kind}": ~real & (column["family"] == kind)
            for kind in np.unique(column["family"][~real])
        },
    }
    verdict_tables(np.vectorize(scorers[0].card.thresholds.verdict, "O")(logits[0]), real, groups)


if __name__ == "__main__":
    main()
