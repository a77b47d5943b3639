#!/usr/bin/env bash
# Usage: sanitize.sh TOOL EXERCISE [CASE...]. Exits with 77 where there is no GPU or no compute-sanitizer.
set -euo pipefail
tool=$1
shift
"$1" --probe
if ! command -v compute-sanitizer >/dev/null; then
  echo "compute-sanitizer is not on the PATH"
  exit 77
fi
exec compute-sanitizer --tool "$tool" --error-exitcode 1 "$@"
