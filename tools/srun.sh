#!/usr/bin/env bash
# What the slurm_ scripts share. Usage: srun.sh PARTITION JOB SCRIPT [ARGUMENTS]
# GPUS is the number of ranks. GPUS_PER_NODE=0 runs them on CPUs.
GPUS=${GPUS:-4}
GPUS_PER_NODE=${GPUS_PER_NODE:-$((GPUS < 8 ? GPUS : 8))}
CPUS_PER_TASK=${CPUS_PER_TASK:-8}
read -ra extra <<<"${SRUN_ARGS:-}"
[ "$GPUS_PER_NODE" -eq 0 ] || extra=(--gres="gpu:$GPUS_PER_NODE" --ntasks-per-node="$GPUS_PER_NODE" "${extra[@]}")
tools=$(dirname "$0")
export PYTHONPATH="$tools/..${PYTHONPATH:+:$PYTHONPATH}"
exec srun --partition="$1" --job-name="$2" --ntasks="$GPUS" --cpus-per-task="$CPUS_PER_TASK" \
    --kill-on-bad-exit=1 "${extra[@]}" "${PYTHON:-python}" -u "$tools/$3" "${@:4}" --launcher slurm
