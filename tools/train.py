"""``mmsid train``, where OpenMMLab users look for it."""

import sys

from mmsid.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
