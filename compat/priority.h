// A recorder's share of a busy machine. Among hundreds of running processes, a thread of ordinary
// priority gets too little time to keep the rings empty.
#pragma once

#include <cstdint>
#include <optional>

namespace isoprof {

// Puts the calling thread, and those that it starts from now on, ahead of ordinary ones. It does
// nothing without the privilege, and on systems other than Linux.
void HurryCurrentThread();
// Takes that back for the calling thread, whose work can wait.
void RelaxCurrentThread();

// A count of the time that all CPUs have spent on other processes, or lost to a hypervisor, in
// steps of 10 ms. Only Linux gives it.
std::optional<int64_t> CpuTimeOfOthers();

}  // namespace isoprof
