# shellcheck shell=bash
# Sourced after common.sh: makes folders of Debian's packages, of any release and CPU, from this
# machine's mirror, and runs commands in them. It leaves the machine's own package lists alone.

# Prints the address of the mirror that this machine uses, or nothing.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# unpack_debian RELEASE ARCHITECTURE DIR PACKAGE... A name that ends in "+" stands for the
# kernel that it depends on.
unpack_debian() (
  release=$1 architecture=$2 into=$(realpath -m "$3") packages=("${@:4}")
  contents="$release $architecture ${packages[*]}"
  [[ $(cat "$into/.contents" 2>/dev/null) != "$contents" ]] || exit 0

  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt knows no Debian mirror. On Debian, run 'apt-get update'; elsewhere," \
    "unpack these into $into: ${packages[*]}"

  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  cd "$state" || exit
  mkdir -p lists/partial sources.list.d "$into"
  touch status
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >sources.list
  apt=(-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State=$state" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state"
    -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/sources.list.d"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3)

  say "Unpacking Debian $release's packages for $architecture into $into"
  apt-get -qq "${apt[@]}" --error-on=any update
  for at in "${!packages[@]}"; do
    [[ ${packages[at]} == *+ ]] || continue
    # Newer kernels come in several packages.
    mapfile -t parts < <(LC_ALL=C apt-cache "${apt[@]}" depends --recurse --important "${packages[at]%+}" |
      grep -E '^linux-(image|binary|modules)-[0-9]' | grep -v unsigned)
    packages[at]=${parts[0]}
    packages+=("${parts[@]:1}")
  done
  apt-get -qq "${apt[@]}" download "${packages[@]}"
  for package in ./*.deb; do dpkg -x "$package" "$into"; done
  echo "$contents" >"$into/.contents"
)

# bootstrap_debian RELEASE DIR replaces DIR with the least system that has apt. It needs debootstrap.
bootstrap_debian() {
  local mirror
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt knows no Debian mirror. This takes Debian; there, run 'apt-get update'"
  say "Making a bare Debian $1 in $2"
  as_root rm -rf --one-file-system "$2"
  # Its mounts end with these namespaces, even if it is interrupted.
  as_root unshare --mount --pid --fork --kill-child --mount-proc \
    debootstrap --variant=minbase "$1" "$2" "$mirror" >/dev/null ||
    die "debootstrap failed; see $2/debootstrap/debootstrap.log"
  # An installer would write this file, in which sudo looks the machine's name up.
  as_root cp /etc/hosts "$2/etc/hosts"
  # With this, installing a package starts no server.
  printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin "$2/usr/sbin/policy-rc.d"
}

# in_root DIR SCRIPT [ARGUMENT...] runs a script of sh as root, with DIR for / and a clean
# environment. No mount and no process outlives it.
in_root() {
  # DIR is moved onto /, since the kernel refuses a user namespace after a mere chroot.
  # shellcheck disable=SC2016
  as_root env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root \
    TERM="${TERM:-dumb}" ${http_proxy:+"http_proxy=$http_proxy"} \
    unshare --mount --pid --fork --kill-child sh -ec '
      mount --bind "$0" "$0"
      cd "$0"
      mkdir -p dev proc sys
      mount --rbind /dev dev
      mount --rbind /sys sys
      mount -t proc proc proc
      mount --move . /
      exec chroot . sh -ec "$@"' "$(realpath "$1")" "$2" sh "${@:3}"
}
