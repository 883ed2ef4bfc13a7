#!/usr/bin/env bash
# Builds the images, starts a throw-away cluster that holds them, runs a command against it, and removes both.
# The command finds the cluster through DAYBREAK_TEST_KUBECONFIG.
# Usage: test/cluster/run.sh COMMAND...
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d "${TMPDIR:-/tmp}/daybreak-cluster.XXXXXX")
trap 'rm -rf "$work"' EXIT
# The second is what the test upgrades to: the same program, under another name and digest.
images=(localhost/daybreak:first localhost/daybreak:second)

if ! { command -v kind && docker info; } &>/dev/null; then
  if ((EUID != 0)) || [[ ! -d /sys/fs/cgroup/memory ]]; then
    echo "The cluster test needs Docker and kind, or else root on Linux with cgroup v1: see docs/install.md." >&2
    exit 1
  fi
  test/cluster/node/images.sh "$work" "${images[@]}"
  test/cluster/node/isolate.sh "$work" "$@"
  exit
fi

name=daybreak-test-$$
export DAYBREAK_TEST_KUBECONFIG=$work/kubeconfig
trap 'kind delete cluster --name "$name" --kubeconfig "$DAYBREAK_TEST_KUBECONFIG"; docker rmi "${images[@]}"; rm -rf "$work"' EXIT
for image in "${images[@]}"; do
  docker build --label "test=$image" --tag "$image" .
done
kind create cluster --name "$name" --kubeconfig "$DAYBREAK_TEST_KUBECONFIG" --wait 5m
kind load docker-image --name "$name" "${images[@]}"
"$@"
