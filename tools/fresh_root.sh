#!/usr/bin/env bash
# Runs ./dev demo and ./dev test on the last commit in a new minimal Debian, to show that ./dev installs all it needs.
set -euo pipefail
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

# The same release and mirror as this system's.
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $suite" | sed -n 1p)
debootstrap --variant=minbase "$suite" "$root" ${mirror:+"$mirror"} >/dev/null
cp /etc/hosts "$root/etc/hosts"
git archive --prefix tactus/ HEAD | tar -x -C "$root"

# The mounts belong to a namespace of their own, and end with it. Criterion needs both.
# shellcheck disable=SC2016
unshare --mount sh -ec '
    mount -t proc proc "$1/proc"
    mkdir -p "$1/dev/shm"
    mount -t tmpfs tmpfs "$1/dev/shm"
    chroot "$1" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root sh -c "cd tactus && ./dev demo && ./dev test"
' sh "$root"
