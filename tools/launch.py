"""Start ranks with torchrun. Usage: ``python tools/launch.py RANKS SCRIPT [ARGUMENTS]``.

For several nodes, set NNODES, NODE_RANK, MASTER_ADDR and PORT on each, as for MMPretrain.
"""

import logging
import os
import sys

from mmsid.cli.ending import exit_on_interrupt
from mmsid.cores import cores_per_rank


def rendezvous() -> list[str]:
    """One node takes a free port, so that two runs on it do not collide."""
    nodes = os.environ.get("NNODES", "1")
    if nodes == "1" and "PORT" not in os.environ:
        return ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    return [
        f"--nnodes={nodes}",
        f"--node-rank={os.environ.get('NODE_RANK', 0)}",
        f"--master-addr={os.environ.get('MASTER_ADDR', '127.0.0.1')}",
        f"--master-port={os.environ.get('PORT', 29500)}",
    ]


def main(ranks: str, *script: str) -> int:
    exit_on_interrupt()  # Until torchrun has ranks to stop, and takes the signal over.
    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    if not ranks.isdecimal() or int(ranks) < 1:
        print(f"The number of ranks must be 1 or more, not {ranks!r}.", file=sys.stderr)
        return 2
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, cores_per_rank() // int(ranks))))
    # A rank has said what went wrong. torchrun would bury that under its own traceback.
    logging.getLogger("torch.distributed.elastic").setLevel(logging.CRITICAL)
    try:
        run.run(run.parse_args([*rendezvous(), f"--nproc-per-node={ranks}", *script]))
    except ChildFailedError as error:
        rank, failure = error.get_first_failure()
        if failure.exitcode < 0:
            print(f"Rank {rank} was ended by {failure.signal_name()}.", file=sys.stderr)
        return max(failure.exitcode, 1)
    except SignalException as error:
        return 128 + error.sigval
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
