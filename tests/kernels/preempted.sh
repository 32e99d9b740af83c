# shellcheck shell=dash
# From Linux 7.0 on, the kernel skips a tracepoint's program while another thread of the CPU is
# preempted inside it. Many processes at once make that happen.

# shellcheck disable=SC2016
rate=1000 record sh -c 'for _ in 1 2 3 4; do
  for _ in $(seq 100); do (sleep 3; exec split_program 0.01) & done && wait &
done; wait'
grep followed_late err
check "every child of busy parents is sampled" \
  holds "$(isoprof report run.isoprof --by process -n 0 | grep -c '%.* split_program') == 400"

rate='' record -e page-faults -c 64K sh -c 'for _ in 1 2 3 4; do growth_program populate & done; wait'
is_whole_or_said() { near "$(sampled ';Populate')" 268 || said 'skipped some pages'; }
check "first touches are whole, or said not to be" is_whole_or_said
