"""Time every command and the Python call, and print the table of docs/speed.md."""

import argparse
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks import (
    audit,
    commands,
    evaluate,
    fac,
    faces,
    listing,
    loader,
    scoring,
    stress,
    synthesize,
    training,
)
from benchmarks.inputs import Bench
from benchmarks.table import HEADER, hardware

PARTS = {
    part.__name__: part
    for part in (
        *(scoring.start, scoring.processes, scoring.steady, scoring.latency, scoring.many),
        *(loader.augmentations, loader.loader, listing.listing, training.step, training.testing),
        *(fac.fac, fac.mfr, faces.faces),
        *(evaluate.evaluate, audit.audit, stress.stress, synthesize.synthesize),
        *(commands.explain, commands.commands),
    )
}


def parse(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    parser.add_argument("--face-model", metavar="FILE", help="YuNet's weights (downloaded)")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that it runs")
    args = parser.parse_args(argv)
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    return args


def main() -> None:
    args = parse()
    print(f"{hardware()}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MMSID_CACHE"] = os.path.join(folder, "cache")
        bench = Bench(Path(folder), args.quick, args.face_model)
        for name in args.parts or PARTS:
            for row in PARTS[name](bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
