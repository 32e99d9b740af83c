# shellcheck shell=dash
# What the checks in a guest share.
failures=0
rate=250

record() {
  rm -f run.*
  ${launcher:-env} isoprof record --backend bpf --no-runtime-flags ${rate:+-F "$rate"} -o run.isoprof -o run.folded "$@" >out 2>err
}

# The seconds in the stacks that match a pattern, and those that the program printed for a key.
# Each program has a main of its own, which gets a suffix.
sampled() { sed 's/ ([^;]*)//g' run.folded | grep -E -- "$1" | awk '{ sum += $NF } END { print sum / 1e6 }'; }
printed() { awk -v key="$1" '$1 == key { print $2 }' out; }

holds() { awk "BEGIN { exit !($1) }"; }
near() { holds "$1 > 0.85 * $2 && $1 < 1.15 * $2"; }
mostly() { holds "$(sampled "$1") > 0.9 * $(sampled "$2")"; }
said() { grep -q -- "$1" err; }
not() { ! "$@"; }

# check WHAT COMMAND...
check() {
  local what="$1"
  shift
  if "$@"; then
    echo "ok: $what"
  else
    echo "FAILED: $what ($*)"
    cat err out
    awk '{ print $NF, substr($0, length > 600 ? length - 600 : 1) }' run.folded | sort -rn | head -n 5
    failures=$((failures + 1))
  fi
}

split_is_right() {
  near "$(sampled '^_start;.*;main;HotThree')" "$(printed HotThree)" &&
    near "$(sampled '^_start;.*;main;HotOne')" "$(printed HotOne)"
}
