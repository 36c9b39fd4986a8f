# shellcheck shell=bash disable=SC2034
# Sourced by the test scripts beside it, which are run as: SCRIPT CASE PROGRAM EBB_COMMAND CONTENT
set -euo pipefail

test_case=$1 program=$2 ebb=$3 content=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 -- *.out *.err >&2 || true
    exit 1
}

# run NAME STATUS ARGUMENTS...: runs the program into NAME.out and NAME.err, and expects that exit status.
run() {
    local name=$1 expected=$2 status=0
    shift 2
    "$program" "$@" >"$name.out" 2>"$name.err" || status=$?
    ((status == expected)) || fail "$name exited with $status, not $expected"
}

# expect FILE REGEX
expect() { grep -Eq -- "$2" "$1" || fail "$1 has no line that matches: $2"; }
