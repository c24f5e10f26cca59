"""``mmsid test``, where OpenMMLab users look for it."""

import sys

from mmsid.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
