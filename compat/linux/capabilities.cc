#include "compat/linux/capabilities.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <initializer_list>

#include "base/attempt.h"
#include "base/text.h"
#include "compat/posix/groups.h"
#include "compat/user.h"

namespace isoprof {
namespace {

using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

bool CallWithSets(long call, CapabilitySets& sets) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  return syscall(call, &header, sets.data()) == 0;
}

// The inheritable set stays: it gives nothing here, and belongs to the command.
bool KeepOnly(std::initializer_list<unsigned> capabilities) {
  CapabilitySets sets{};
  if (!CallWithSets(SYS_capget, sets)) return false;
  for (auto& set : sets) set.effective = 0;
  for (const unsigned capability : capabilities)
    sets[CAP_TO_INDEX(capability)].effective |= CAP_TO_MASK(capability);
  for (auto& set : sets) set.effective = set.permitted &= set.effective;
  return CallWithSets(SYS_capset, sets);
}

}  // namespace

bool HasCapability(unsigned capability) {
  CapabilitySets sets{};
  CallWithSets(SYS_capget, sets);
  return (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

Status WithoutCapability(unsigned capability, const std::function<Status()>& work) {
  CapabilitySets own{};
  if (!HasCapability(capability) || !CallWithSets(SYS_capget, own)) return work();
  CapabilitySets fewer = own;
  fewer[CAP_TO_INDEX(capability)].effective &= ~CAP_TO_MASK(capability);
  if (!CallWithSets(SYS_capset, fewer)) return SystemError("cannot set a capability aside", errno);
  Status status = Attempt(work);
  CallWithSets(SYS_capset, own);
  return status;
}

void ShedCapabilities() {
  prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
  // A container's root may lack these. Without the first it can look only at a process that has no
  // capability beyond its own, and without the second it needs CAP_SYS_ADMIN.
  if (!HasCapability(CAP_SYS_PTRACE) || !HasCapability(CAP_BPF)) return;
  KeepOnly({CAP_BPF, CAP_CHECKPOINT_RESTORE, CAP_SYS_PTRACE, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH,
            CAP_FOWNER, CAP_SETUID, CAP_SETGID, CAP_KILL});
}

Status BecomeUser(const User& user) {
  // Before Linux 5.19, every bpf() call may take CAP_BPF. The user must not be able to trace a
  // process that holds the maps, whatever fs.suid_dumpable says.
  if (prctl(PR_SET_KEEPCAPS, 1) == 0 && TakeIdsOf(user) &&
      KeepOnly({CAP_BPF, CAP_CHECKPOINT_RESTORE}) && prctl(PR_SET_DUMPABLE, 0) == 0) {
    return {};
  }
  const int code = errno;
  return SystemError("cannot become " + Printable(user.name) + ", who called sudo", code);
}

}  // namespace isoprof
