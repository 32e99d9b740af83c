# shellcheck shell=bash disable=SC2154
# Sourced after common.sh: runs clang-tidy on what a build compiles, for this system or another.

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

# tidy_cpu CPU [TARGET] checks compat/arch/CPU for Linux, with no build.
tidy_cpu() {
  local dir=$root/build-lint/$1
  mkdir -p "$dir"
  printf '%s\n' ${2:+"--target=$2"} -std=c++20 -Wall -Wextra -Werror "-I$root" "-I$root/userspace" \
    "-I$root/compat/arch/$1" "-I$root/compat/arch/other" >"$dir/compile_flags.txt"
  find "$root/compat/arch/$1" -type f ! -name '*_macos.*' -printf '#include "%p"\n' | sort >"$dir/unit.cc"
  tidy "$dir" <<<"$dir/unit.cc"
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
