#!/usr/bin/env bash
# Usage: on_gpu.sh PROGRAM [ARGUMENT...]. Runs a test that sees only the GPU which CTest gave it, as "id:N,slots:1".
# Where CUDA_VISIBLE_DEVICES is set already, N counts within that list.
set -euo pipefail
if [[ ${CTEST_RESOURCE_GROUP_0_GPUS:-} =~ ^id:([0-9]+), ]]; then
  id=${BASH_REMATCH[1]}
  if [[ -v CUDA_VISIBLE_DEVICES ]]; then
    IFS=, read -ra visible <<<"$CUDA_VISIBLE_DEVICES"
    id=${visible[id]:-}
  fi
  export CUDA_VISIBLE_DEVICES=$id
fi
exec "$@"
