#!/usr/bin/env bash
# Train under Slurm. srun.sh lists the variables that size the job.
[ $# -ge 4 ] || { echo "Usage: $0 PARTITION JOB CONFIG WORK_DIR [options of train.py]" >&2; exit 2; }
exec bash "$(dirname "$0")/srun.sh" "$1" "$2" train.py "$3" --work-dir "$4" "${@:5}"
