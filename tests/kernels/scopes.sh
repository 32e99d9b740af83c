# shellcheck shell=dash
# --cgroup, and --all in the first pid namespace. tests/kernels/init sources this.
groups=/sys/fs/cgroup
mount -t cgroup2 none $groups
container=docker-0123456789ab$(printf '%052d' 0).scope
mkdir -p $groups/system.slice/shop.service/workers $groups/system.slice/other.service "$groups/$container"
cp /bin/split_program outsider
cp /bin/split_program brief
cp /bin/split_program incomer

# within GROUP COMMAND...
within() { sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$groups/$1" "$2" "$3"; }
by() { isoprof report run.isoprof --by "$@" >out; }
lists() { grep -qE -- "$1" out; }
# Returns once the recorder has begun.
start() {
  rm -f run.*
  isoprof record -o run.isoprof -o run.folded "$@" 2>err &
  recorder=$!
  until isoprof report run.isoprof.partial 2>&1 | grep -q bpf || ! kill -0 $recorder; do usleep 100000; done
}
finish() { kill $recorder && wait $recorder; }
interrupts() { awk '/LOC:|arch_timer/ { for (i = 2; $i ~ /^[0-9]+$/; i++) sum += $i } END { print sum }' /proc/interrupts; }

start --cgroup shop -F "${rate:?}"
within system.slice/other.service ./outsider 0.3 >/dev/null
within system.slice/shop.service split_program 1.5 >out
finish
check "a unit is found by its name, with a process that comes later" split_is_right
check "and its CPU time is known" said 'sampled of .* used'
check "though it lacks the controller" said 'lacks the perf_event controller'
# The kernel gives that to all groups once any controller is enabled, which systemd sees to.
echo +pids >$groups/cgroup.subtree_control
by process
check "and no process of another group" not lists outsider

start --cgroup $groups/system.slice/shop.service -F 1000
for _ in $(seq 20); do within system.slice/shop.service/workers ./brief 0.004; done >/dev/null
./incomer 100 >/dev/null &
usleep 200000
echo $! >$groups/system.slice/shop.service/cgroup.procs
usleep 300000
echo $! >$groups/cgroup.procs
usleep 600000
kill $!
finish
check "the time in another group is not lost" said ', 0 lost'
by cgroup
check "samples carry a group under it" lists ' /system.slice/shop.service/workers$'
isoprof export run.isoprof --cgroup workers --process brief -o run.folded 2>>err
check "whose brief processes have names" holds "$(sampled '^_start;.*;main;Hot') > 0.05"
isoprof export run.isoprof --process incomer -o run.folded 2>>err
check "a process counts while it is in the group" near "$(sampled '^_start;.*;main;Hot')" 0.3

start --cgroup 0123456789AB -F 4000
before=$(interrupts)
./outsider 0.5 >/dev/null
outside=$(($(interrupts) - before))
before=$(interrupts)
within "$container" split_program 0.5 >/dev/null
check "a container is found by its id, and others pay no tick" \
  holds "$outside < 700 && $(interrupts) - $before > 1900"
rmdir "$groups/$container"
wait $recorder
check "a recording ends when its group is removed" said 'its cgroup was removed'

within system.slice/shop.service sleep 100 &
sleep 101 &
record --cgroup system.slice/shop.service --mode wall -d 1s
by cgroup
check "wall mode has the group's sleepers" holds "$(sampled nanosleep) > 0.7 && $(sampled nanosleep) < 1.1"
kill $! "$(cat $groups/system.slice/shop.service/cgroup.procs)"

mkdir $groups/shop.scope
record --cgroup shop -d 1s
check "a name of two groups is refused" said '2 groups have that name'
record --cgroup nowhere -d 1s
check "and so is one of none" said 'no such group'

# A thread of the kernel's takes each network namespace apart.
start --all -F 1000
mkdir $groups/fleeting
within fleeting ./brief 0.1 >/dev/null
rmdir $groups/fleeting
for _ in $(seq 40); do unshare -n true; done
finish
by process
check "--all has the kernel's threads" lists 'kworker|ksoftirqd|rcu_'
check "with whole stacks" holds "$(sampled '^ret_from_fork.*;kthread_') > 0"
by cgroup
check "and the path of a group that has gone" lists ' /fleeting$'
record --all --mode wall -d 1s
check "also where they sleep" holds "$(sampled '^ret_from_fork.*;kthreadd_') > 0.5"
