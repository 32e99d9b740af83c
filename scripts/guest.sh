# shellcheck shell=bash
# Sourced after common.sh: boots one of Debian's kernels under qemu, with no network.
# shellcheck source=scripts/debian.sh
source "${root:?}/scripts/debian.sh"

guests=$root/build-kernels

# boot ARCHITECTURE RELEASE TREE runs TREE/init. The verdict is a line of the guest's, not qemu's
# exit code.
boot() {
  # While qemu 7 counts instructions, a second x86 CPU never starts.
  local kernel=$guests/$1/$2 run=$3.$2 machine=(qemu-system-x86_64 -cpu Nehalem) console=ttyS0
  [[ $1 == amd64 ]] || machine=(qemu-system-aarch64 -machine virt -cpu 'max,pauth-impdef=on' -smp 2) console=ttyAMA0
  local preemption=
  [[ $2 != *-backports ]] || preemption=preempt=full
  unpack_debian "$2" "$1" "$kernel" "linux-image-cloud-$1+"
  {
    (cd "$3" && find . | cpio --quiet -o -H newc)
    (cd "$(find "$kernel" -type d -name overlayfs)" && find . -type f | cpio --quiet -o -H newc)
  } >"$run.initrd"
  # The guest's clock counts instructions, so that a busy host costs it no ticks.
  timeout 600 "${machine[@]}" -icount shift=2,sleep=off -m 1024 -nic none -display none -no-reboot -monitor none \
    -serial "file:$run.log" -kernel "$(find "$kernel" -type f -name "vmlinuz*")" -initrd "$run.initrd" \
    -append "console=$console quiet panic=-1 mitigations=off cryptomgr.notests $preemption" || true
  cat "$run.log"
  grep -q '^all checks passed' "$run.log"
}
