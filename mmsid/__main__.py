"""``python -m mmsid``, which is how ``torchrun -m mmsid`` starts a rank."""

import sys

from mmsid.cli import main

sys.exit(main())
