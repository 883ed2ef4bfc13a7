#!/usr/bin/env bash
# Fails when a generated file is stale. It compares with the working tree, so it works before a commit too.
set -euo pipefail
cd "$(dirname "$0")/.."
generated=(api/v1alpha1/zz_generated.deepcopy.go config/crd/bases/*.yaml config/rbac/role.yaml)
before=$(cksum "${generated[@]}")
make --no-print-directory generate
if ! diff <(echo "$before") <(cksum "${generated[@]}"); then
  echo "These generated files were stale, and have been written anew: commit them." >&2
  exit 1
fi
