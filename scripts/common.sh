# shellcheck shell=bash
# Sourced by the other scripts: where things are, how to build, and how to run as root.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
jobs=$(nproc)

# scripts/test sets ISOPROF_TEST_LOG, to list every stage's retries and failures at its end.
test_runner=("$root/scripts/run_tests.py" --log "${ISOPROF_TEST_LOG:-/dev/null}")

# In CI, a build that would leave the BPF backend out fails instead.
bpf_option=-DISOPROF_BPF=AUTO
[[ -z ${CI:-} ]] || bpf_option=-DISOPROF_BPF=ON

say() { printf '== %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# Prints the comment that opens the calling script.
usage() { sed -n '1d; /^#/!q; /shellcheck/d; s/^# \{0,1\}//p' "$0"; }

misuse() {
  usage >&2
  exit 2
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || die "this needs root, and sudo is missing. Run as root: $*"
    sudo "$@"
  fi
}

# configure_in DIR [CMAKE_OPTION...]
configure_in() {
  local dir=$1 launcher
  shift
  launcher=$(command -v ccache || true)
  # CMake reads these variables only for a new folder, so one that was set up by hand still works.
  CMAKE_GENERATOR=Ninja CMAKE_C_COMPILER_LAUNCHER=$launcher CMAKE_CXX_COMPILER_LAUNCHER=$launcher \
    cmake -S "$root" -B "$dir" --log-level=WARNING -DCMAKE_BUILD_TYPE=RelWithDebInfo \
    -DCMAKE_CXX_FLAGS_RELWITHDEBINFO="-O2 -g1" "$@"
}

# compile_in DIR [TARGET...]
compile_in() {
  # With these, clones in different folders share their cached objects.
  CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 cmake --build "$1" --parallel "$jobs" --target "${2:-all}" "${@:3}"
}

# build_in DIR [CMAKE_OPTION...]
build_in() {
  configure_in "$@"
  compile_in "$1"
}

# configure_cross DIR TOOLCHAIN [CMAKE_OPTION...], with cmake/toolchains/TOOLCHAIN.cmake.
configure_cross() {
  # The header-only libraries, apart from the rest of /usr/include, which is this system's.
  mkdir -p "$1/headers"
  ln -sfn -t "$1/headers" /usr/include/{CLI,fmt,nlohmann,protozero}
  configure_in "$1" --toolchain "$root/cmake/toolchains/$2.cmake" -DISOPROF_WERROR=ON \
    -DISOPROF_BPF=OFF -DISOPROF_HEADER_LIBRARIES="$1/headers" -DCMAKE_UNITY_BUILD=ON \
    -DISOPROF_GOOGLETEST_SOURCE=/usr/src/googletest -DCMAKE_CXX_FLAGS_RELWITHDEBINFO="-O0 -g1" "${@:3}"
}

# A new folder gets a unity build, which is several times as fast. One that exists keeps its kind.
configure_native() {
  local unity=()
  [[ -f $build/CMakeCache.txt ]] || unity=(-DCMAKE_UNITY_BUILD=ON)
  configure_in "$build" -DBUILD_TESTING=ON -DISOPROF_WERROR=ON "$bpf_option" "${unity[@]}" "$@"
}

build_native() {
  configure_native
  compile_in "$build"
}

# run_tests DIR [CTEST_OPTION...]
run_tests() {
  local dir=$1 status=0 settings
  shift
  local ctest=("${test_runner[@]}" "$dir" --parallel "$jobs" "$@")
  if ((EUID == 0)); then
    "${ctest[@]}"
  elif sudo -n true 2>/dev/null; then
    say "Running the tests through sudo, since BPF needs privilege"
    mapfile -t settings < <(env | grep '^ISOPROF_')
    sudo env "PATH=$PATH" ${CI+"CI=$CI"} "${settings[@]}" "${ctest[@]}" || status=$?
    sudo chown -hR --from=0 "$(id -u):$(id -g)" "$dir"
    return "$status"
  else
    say "Tests that need BPF will be skipped. To include them, run 'sudo -v' first"
    "${ctest[@]}"
  fi
}

# configure_cpu arm64|riscv64 [CMAKE_OPTION...] sets up build-arm64 or build-riscv64.
configure_cpu() {
  "$root/scripts/sysroot" "$1" "$root/build-$1/sysroot"
  # Emulated calls are slow: unoptimized, reading the symbols takes seconds in every test.
  configure_cross "$root/build-$1" "$1" -UISOPROF_CPU -DCMAKE_CXX_FLAGS_RELWITHDEBINFO="-O1 -g1" "${@:2}"
}

# test_cpu arm64|riscv64 runs the contract suite under qemu-user.
test_cpu() {
  configure_cpu "$1"
  compile_in "$root/build-$1" contract_test
  # A recipe reads by process_vm_readv, which qemu-user lacks.
  "${test_runner[@]}" "$root/build-$1" --parallel "$jobs" --label-regex '^contract$' \
    --exclude-regex 'DescribedFrames[.](Stand|BadPointers)'
}

# conda_package NAME SPEC VARIABLE [OPTION...]: prints the folder of a conda-forge package,
# having installed it if need be. VARIABLE is how a user points to a copy of their own.
conda_package() (
  prefix=${XDG_CACHE_HOME:-$HOME/.cache}/isoprof/$1
  mkdir -p "${prefix%/*}"
  # Two stages may want it at once.
  exec 9>"$prefix.lock"
  flock 9
  if [[ ! -e $prefix/.installed ]]; then
    command -v micromamba >/dev/null ||
      die "cannot install $2 without micromamba; install that, or point $3 to a copy"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "${@:4}" "$2" >&2 ||
      die "cannot install $2 from conda-forge"
    : >"$prefix/.installed"
  fi
  echo "$prefix"
)

# Sets ISOPROF_ZIG to the compiler for macOS.
use_zig() {
  ISOPROF_ZIG=${ISOPROF_ZIG:-$(conda_package zig zig=0.15 ISOPROF_ZIG)/bin/zig}
  export ZIG_GLOBAL_CACHE_DIR=$root/build-zig ZIG_LOCAL_CACHE_DIR=$root/build-zig
}

# Puts a Node on PATH that isoprof can read, and that every user can run.
use_node() {
  [[ $(node --version 2>/dev/null) =~ ^v2[02456][.] ]] ||
    PATH=$(XDG_CACHE_HOME=/var/tmp conda_package node22 nodejs=22 PATH)/bin:$PATH
}

use_java() {
  command -v javac >/dev/null || "$root/scripts/setup" --packages default-jdk-headless
}

# Prints the prefix of that version's SDK. One test runs it as another user.
dart_sdk() {
  local prefix
  prefix=$(XDG_CACHE_HOME=/var/tmp conda_package "dart$1" "dart-sdk=$1" PATH) || return
  # The package lacks this file, which `dart analyze` needs.
  [[ -e $prefix/version ]] || "$prefix/bin/dart" --version 2>&1 | cut -d' ' -f4 >"$prefix/version"
  echo "$prefix"
}

use_dart() {
  command -v dartaotruntime >/dev/null || PATH=$PATH:$(dart_sdk 3.12)/bin
}

# programs_of PACKAGE FILE VERSION... prints that file's path for each version. Tests run them as
# another user too. A version of Python may end in t, for the build without the GIL.
programs_of() {
  local package=$1 file=$2 version spec options=() prefix
  shift 2
  # Go needs none of the compilers that its package would bring.
  [[ $package != go ]] || options=(--no-deps)
  for version in "$@"; do
    spec=$package=$version
    [[ $version != *t ]] || spec="$package=${version%t}.*=*_cp${version//./}"
    prefix=$(XDG_CACHE_HOME=/var/tmp conda_package "$package$version" "$spec" PATH "${options[@]}") || return
    printf '%s ' "$prefix/$file"
  done
}

# use_interpreters PYTHONS RUBIES GOS sets the lists of programs that the tests of runtimes run:
# Debian's own, which are stripped, and these versions.
use_interpreters() {
  # shellcheck disable=SC2086 # each is a list
  {
    ISOPROF_PYTHONS="/usr/bin/python3 $(programs_of python bin/python $1)"
    ISOPROF_RUBIES="/usr/bin/ruby $(programs_of ruby bin/ruby $2)"
    ISOPROF_GOS=$(programs_of go go/bin/go $3)
  }
  export ISOPROF_PYTHONS ISOPROF_RUBIES ISOPROF_GOS ISOPROF_LUAS="lua5.3 lua5.4"
  python3.13 --version &>/dev/null || PATH=$(programs_of python bin 3.13 | xargs):$PATH
}

# Holds the tables of offsets against the programs in those lists that tell their own.
check_layouts() {
  local program folder
  for program in $ISOPROF_PYTHONS; do "$root/scripts/layouts.py" --check cpython "$program"; done
  "$root/scripts/layouts.py" --check ruby /usr/bin/ruby
  # Installed, these would give Debian's Lua the symbols that other tests need it to lack.
  folder=$(mktemp -d)
  (cd "$folder" && apt-get download -qq liblua5.{3,4}-0{,-dbg} 2>/dev/null)
  for program in "$folder"/*.deb; do dpkg --extract "$program" "$folder"; done
  for program in "$folder"/usr/lib/*/liblua5.?.so.0; do
    "$root/scripts/layouts.py" --check lua "$program" "$folder/usr/lib/debug"
  done
  rm -r "$folder"
}

# Sets ISOPROF_TRACY to the prefix of a Tracy client.
use_tracy() {
  ISOPROF_TRACY=${ISOPROF_TRACY:-$(conda_package tracy tracy-profiler-client=0.13 ISOPROF_TRACY)}
}

build_peer_benchmarks() {
  use_tracy
  configure_native -DISOPROF_TRACY="$ISOPROF_TRACY" >&2
  compile_in "$build" peer_benchmarks lua_host >&2
}
