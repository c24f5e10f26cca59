"""Make the demo's sample: crops of public-domain photographs and their VAE round trips.

Needs the ``sample`` extra. Usage: ``python tools/make_sample.py mmsid/sample``.
"""

import argparse
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from mmsid.apis.synthesize import AUTOENCODER
from mmsid.models.autoencoders import RoundTrip, load_autoencoder

SIZE = 256

# Split -> scikit-image photograph -> (top, left) of each crop. No photograph is in two splits.
CROPS = {
    "train": {
        "astronaut": [(0, 0), (0, 256), (256, 0), (256, 256)],
        "coffee": [(72, 40), (72, 296)],
        "camera": [(0, 128), (256, 256)],
        "brick": [(0, 0), (256, 256)],
        "rocket": [(168, 64), (168, 320)],
        "retina": [(512, 128), (384, 640)],
    },
    "val": {
        "chelsea": [(24, 96)],
        "gravel": [(0, 0), (256, 256)],
        "clock": [(24, 72)],
    },
    "test": {
        "immunohistochemistry": [(0, 0), (0, 256), (256, 0)],
        "hubble_deep_field": [(256, 256), (512, 640)],
        "coins": [(24, 64)],
        "grass": [(0, 0), (256, 256)],
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    round_trip = RoundTrip(load_autoencoder(AUTOENCODER), "cpu", "fp32")
    for split, photographs in CROPS.items():
        for name, corners in photographs.items():
            photograph = getattr(skimage.data, name)()
            for top, left in corners:
                real = Image.fromarray(photograph[top : top + SIZE, left : left + SIZE])
                fake = Image.fromarray(round_trip(np.array(real.convert("RGB"))))
                pair = {"real": real, f"fake/{Path(AUTOENCODER).name}": fake}
                for folder, image in pair.items():
                    path = out / split / folder / f"{name}_{top}_{left}.webp"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    image.save(path, lossless=True, quality=100, method=6)


if __name__ == "__main__":
    main()
