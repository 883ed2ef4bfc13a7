#!/usr/bin/env bash
# Runs boot.sh as the first process of new namespaces, in cgroups below the caller's own. When it ends,
# the kernel takes every process, mount, interface and firewall rule with it, and only the cgroups are left to remove.
# Usage: isolate.sh WORK COMMAND...
set -euo pipefail
groups=()

remove_groups() {
  local group
  for group in "${groups[@]}"; do
    # A cgroup is busy until its last process has been reaped.
    for _ in {1..100}; do
      find "$group" -depth -type d -delete 2>/dev/null && continue 2
      sleep 0.2
    done
    echo "The cgroup $group could not be removed." >&2
  done
}
trap remove_groups EXIT

mapfile -t memberships </proc/self/cgroup
for membership in "${memberships[@]}"; do
  IFS=: read -r _ controllers own <<<"$membership"
  hierarchy=${controllers#name=}
  own=/sys/fs/cgroup/${hierarchy:-unified}$own
  group=$own/daybreak-test-$$
  mkdir "$group"
  groups+=("$group")
  if [[ $hierarchy == cpuset ]]; then # An empty set admits no process.
    cp "$own"/cpuset.{cpus,mems} "$group"
  fi
done

(
  for group in "${groups[@]}"; do
    echo "$BASHPID" >"$group/cgroup.procs"
  done
  exec setpriv --pdeathsig KILL unshare --mount --net --pid --ipc --uts --cgroup --mount-proc --kill-child \
    "$(dirname "$0")/boot.sh" "$@"
)
