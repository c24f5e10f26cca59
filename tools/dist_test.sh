#!/usr/bin/env bash
# Test on several ranks: GPUs where there are any, else CPU processes.
[ $# -ge 3 ] || { echo "Usage: $0 CONFIG CHECKPOINT RANKS [options of test.py]" >&2; exit 2; }
tools=$(dirname "$0")
export PYTHONPATH="$tools/..${PYTHONPATH:+:$PYTHONPATH}"
exec "${PYTHON:-python}" "$tools/launch.py" "$3" "$tools/test.py" "$1" "$2" "${@:4}"
