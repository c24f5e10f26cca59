#!/usr/bin/env bash
# Test under Slurm. srun.sh lists the variables that size the job.
[ $# -ge 4 ] || { echo "Usage: $0 PARTITION JOB CONFIG CHECKPOINT [options of test.py]" >&2; exit 2; }
exec bash "$(dirname "$0")/srun.sh" "$1" "$2" test.py "${@:3}"
