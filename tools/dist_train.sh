#!/usr/bin/env bash
# Train on several ranks: GPUs where there are any, else CPU processes.
[ $# -ge 2 ] || { echo "Usage: $0 CONFIG RANKS [options of train.py]" >&2; exit 2; }
tools=$(dirname "$0")
export PYTHONPATH="$tools/..${PYTHONPATH:+:$PYTHONPATH}"
exec "${PYTHON:-python}" "$tools/launch.py" "$2" "$tools/train.py" "$1" "${@:3}"
