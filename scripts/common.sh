# shellcheck shell=bash
# Sourced by the other scripts: where things are, how to build, and how to run as root.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
jobs=$(nproc)

# scripts/test sets ISOPROF_TEST_LOG, to list every stage's retries and failures at its end.
test_runner=("$root/scripts/run_tests.py" --log "${ISOPROF_TEST_LOG:-/dev/null}")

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

build_native() { build_in "$build" -DBUILD_TESTING=ON -DISOPROF_WERROR=ON; }

# run_tests DIR [CTEST_OPTION...]
run_tests() {
  local dir=$1 status=0
  shift
  local ctest=("${test_runner[@]}" "$dir" --parallel "$jobs" "$@")
  if ((EUID == 0)); then
    "${ctest[@]}"
  elif sudo -n true 2>/dev/null; then
    say "Running the tests through sudo, since BPF needs privilege"
    sudo env "PATH=$PATH" ${CI+"CI=$CI"} "${ctest[@]}" || status=$?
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
  "${test_runner[@]}" "$root/build-$1" --parallel "$jobs" --label-regex '^contract$'
}

# units_in DIR [REGEX] lists what DIR compiles; with REGEX, only what is or includes such a source.
units_in() {
  local unit
  sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$1/compile_commands.json" | sort -u |
    while read -r unit; do
      [[ $unit == "$root"/* && $unit != */googletest/* ]] || continue
      if [[ $unit == */Unity/* ]]; then cat "$unit"; else echo "$unit"; fi |
        grep -E "${2:-.}" >/dev/null && echo "$unit"
    done || true
}

# tidy DIR [CLANG_TIDY_OPTION...] checks the files that are listed on its input.
tidy() {
  # In a unity build, one file's constants would seem to shadow another's.
  xargs -r -d '\n' -n 1 -P "$jobs" clang-tidy -p "$1" --quiet --extra-arg=-Wno-shadow "${@:2}" 2>&1 |
    sed '/^[0-9]* warnings\{0,1\} generated\.$/d'
}

# tidy_cross DIR TARGET REGEX [CLANG_OPTION...] checks sources that only a cross build compiles.
tidy_cross() {
  local options=("--target=$2" -Wno-unknown-attributes "${@:4}") units
  units=$(units_in "$1" "$3")
  [[ -n $units ]] || die "$1 compiles no source that matches $3"
  # The commands, without a flag of mingw's that clang does not know.
  mkdir -p "$1/tidy"
  sed 's/ -fno-keep-inline-dllexport//' "$1/compile_commands.json" >"$1/tidy/compile_commands.json"
  tidy "$1/tidy" "${options[@]/#/--extra-arg=}" <<<"$units"
}

# tidy_windows DIR checks the Windows-only sources of that build.
tidy_windows() {
  local headers
  headers=$(x86_64-w64-mingw32-g++-posix -print-file-name=include)/c++
  tidy_cross "$1" x86_64-w64-mingw32 '/(windows|suspend)/[a-z_]*\.cc' \
    "-isystem$headers" "-isystem$headers/x86_64-w64-mingw32"
}

# tidy_macos ZIG checks the macOS-only sources against zig's copy of the system's headers.
tidy_macos() {
  local dir=$root/build-lint/macos version system cpu
  version=$(clang-tidy --version | sed -n 's/.*LLVM version \([0-9]*\).*/\1/p')
  # zig gives the path from the working folder.
  system=$(realpath "$("$1" env | sed -n 's/.*lib_dir = "\(.*\)".*/\1/p')")/libc/include/any-macos-any
  # zig's libc++ is too new for clang-tidy. Installing Debian's would remove libunwind-dev.
  mkdir -p "$dir"
  [[ -d $dir/usr ]] || (cd "$dir" && apt-get download -qq -o "APT::Sandbox::User=$(id -un)" \
    "libc++-$version-dev" && dpkg -x ./*.deb .)
  for cpu in aarch64 x86_64; do
    printf '%s\n' "--target=$cpu-apple-macos13" -std=c++20 -nostdlibinc "-I$root" "-I$root/userspace" \
      "-I$root/compat/arch/$cpu" "-isystem$dir/usr/lib/llvm-$version/include/c++/v1" \
      "-idirafter$system" >"$dir/compile_flags.txt"
    printf '#include "%s"\n' "$root/compat/arch/$cpu/context_macos.cc" >"$dir/unit.cc"
    # The rest is the same on both CPUs.
    [[ $cpu == x86_64 ]] || find "$root/compat/macos" -name '*.cc' -printf '#include "%p"\n' |
      sort >>"$dir/unit.cc"
    tidy "$dir" <<<"$dir/unit.cc"
  done
}

# conda_package NAME SPEC VARIABLE [OPTION...]: prints the folder of a conda-forge package,
# having installed it if need be. VARIABLE is how a user points to a copy of their own.
conda_package() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/isoprof/$1
  if [[ ! -e $prefix/.installed ]]; then
    command -v micromamba >/dev/null ||
      die "cannot install $2 without micromamba; install that, or point $3 to a copy"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${@:4}" "$2" >&2 ||
      die "cannot install $2 from conda-forge"
    : >"$prefix/.installed"
  fi
  echo "$prefix"
}

build_peer_benchmarks() {
  local tracy=${ISOPROF_TRACY:-}
  [[ -n $tracy ]] || tracy=$(conda_package tracy tracy-profiler-client=0.13 ISOPROF_TRACY)
  configure_in "$build" -DBUILD_TESTING=ON -DISOPROF_TRACY="$tracy" >&2
  compile_in "$build" peer_benchmarks >&2
}
