// Runs a command as nobody, with CAP_BPF and CAP_PERFMON alone. A guest has no setpriv or setcap.
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char** argv) {
  enum { kNobody = 65534 };
  const unsigned both = CAP_TO_MASK(CAP_BPF) | CAP_TO_MASK(CAP_PERFMON);
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2] = {{0, 0, 0}, {both, both, both}};
  if (argc > 1 && prctl(PR_SET_KEEPCAPS, 1) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0 &&
      syscall(SYS_capset, &header, sets) == 0 &&
      prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_BPF, 0, 0) == 0 &&
      prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0) == 0) {
    execvp(argv[1], argv + 1);
  }
  perror("capable_program COMMAND...");
  return 2;
}
