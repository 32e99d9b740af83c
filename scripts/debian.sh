# shellcheck shell=bash
# Sourced after common.sh: unpacks Debian's packages of any release and CPU, from this machine's
# mirror. It installs nothing, and leaves the machine's own package lists alone.

# unpack_debian RELEASE ARCHITECTURE DIR PACKAGE... A name that ends in "+" stands for the
# kernel that it depends on.
unpack_debian() (
  release=$1 architecture=$2 into=$(realpath -m "$3") packages=("${@:4}")
  contents="$release $architecture ${packages[*]}"
  [[ $(cat "$into/.contents" 2>/dev/null) != "$contents" ]] || exit 0

  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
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
