"""Split the sample clips by person, for the run that configs/acmf/README.md describes."""

import argparse
import shutil
from pathlib import Path

# Each string is one person's clips. People recur between the four that are not of signers.
PEOPLE = {
    "train": ["again brother no yes", "bird milk please sorry", "head-pose face-demographics"],
    "val": ["night sister"],
    "test": ["book learn school walk", "hungry want", "bottle"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="the folder of clips")
    parser.add_argument("out", type=Path, help="where to put {train,val,test}/real")
    args = parser.parse_args()
    clips = {clip.name.removeprefix("asl-"): clip for clip in args.clips.glob("*.mp4")}
    for split, people in PEOPLE.items():
        for start in " ".join(people).split():
            found = [clip for name, clip in clips.items() if name.startswith(start)]
            if not found:
                parser.error(f"{args.clips} has no clip of '{start}'.")
            folder = args.out / split / "real"
            folder.mkdir(parents=True, exist_ok=True)
            for clip in found:
                shutil.copyfile(clip, folder / clip.name)


if __name__ == "__main__":
    main()
