#include "compat/own_threads.h"

#include <libproc.h>
#include <mach/mach.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "compat/clock.h"
#include "compat/process.h"

// As libc++ calls them for std::atomic::wait. Their public form needs macOS 14.4.
extern "C" int __ulock_wait(uint32_t operation, void* word, uint64_t value, uint32_t timeout_us);
extern "C" int __ulock_wake(uint32_t operation, void* word, uint64_t value);

namespace isoprof {
namespace {

constexpr uint32_t kCompareAndWaitShared = 3;
constexpr uint32_t kWakeAll = 0x100;

template <typename Info>
std::optional<Info> AskThread(thread_t port, thread_flavor_t flavor) {
  Info info{};
  mach_msg_type_number_t count = sizeof info / sizeof(natural_t);
  if (thread_info(port, flavor, reinterpret_cast<thread_info_t>(&info), &count) != KERN_SUCCESS)
    return std::nullopt;
  return info;
}

// Holds a right to each thread's port, so that no later thread gets that port's name.
class ThreadPorts {
 public:
  ~ThreadPorts() { Release(); }

  const std::map<uint32_t, thread_t>& Refresh() {
    thread_act_array_t list = nullptr;
    mach_msg_type_number_t count = 0;
    if (task_threads(mach_task_self(), &list, &count) != KERN_SUCCESS) return ports_;
    Release();
    for (const thread_t port : std::span(list, count)) {
      const auto id = AskThread<thread_identifier_info>(port, THREAD_IDENTIFIER_INFO);
      if (!id || !ports_.emplace(static_cast<uint32_t>(id->thread_id), port).second)
        mach_port_deallocate(mach_task_self(), port);
    }
    vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(list), count * sizeof *list);
    return ports_;
  }

  thread_t Of(uint32_t tid) {
    if (!ports_.contains(tid)) Refresh();
    const auto found = ports_.find(tid);
    return found == ports_.end() ? MACH_PORT_NULL : found->second;
  }

 private:
  void Release() {
    for (const auto& [tid, port] : ports_) mach_port_deallocate(mach_task_self(), port);
    ports_.clear();
  }

  std::map<uint32_t, thread_t> ports_;
};

// A forked child inherits no ports. It has a new interrupter thread, and so starts with none.
thread_local ThreadPorts g_ports;

}  // namespace

void BecomeInterrupter(const char* name) {
  pthread_setname_np(name);
  // The timers of lower classes are put off, so that they fire together.
  pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
}

std::vector<uint32_t> ListOwnThreads() {
  std::vector<uint32_t> tids;
  for (const auto& [tid, port] : g_ports.Refresh()) tids.push_back(tid);
  return tids;
}

size_t CountOwnThreads() {
  proc_taskinfo task{};
  proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, &task, sizeof task);
  return task.pti_threadnum;
}

bool IsMainThread() { return pthread_main_np() != 0; }

std::string OwnThreadName(uint32_t tid) {
  const auto info = AskThread<thread_extended_info>(g_ports.Of(tid), THREAD_EXTENDED_INFO);
  // A thread starts with no name, not with its creator's.
  return info && info->pth_name[0] != '\0' ? info->pth_name : ThreadName(getpid(), getpid());
}

std::optional<int64_t> OwnThreadCpuTime(uint32_t tid) {
  const auto info = AskThread<thread_basic_info>(g_ports.Of(tid), THREAD_BASIC_INFO);
  if (!info) return std::nullopt;
  return (int64_t{info->user_time.seconds} + info->system_time.seconds) * kSecond +
         (info->user_time.microseconds + info->system_time.microseconds) * kMicrosecond;
}

bool OwnThreadIsRunnable(uint32_t tid) {
  const auto info = AskThread<thread_basic_info>(g_ports.Of(tid), THREAD_BASIC_INFO);
  return info && info->run_state == TH_STATE_RUNNING;
}

// Both calls look the thread up under libpthread's lock, so it may exit at any moment.
void SignalThread(uint32_t tid, int signal, void*) {
  const thread_t port = g_ports.Of(tid);
  const pthread_t thread = port == MACH_PORT_NULL ? nullptr : pthread_from_mach_thread_np(port);
  if (thread != nullptr) pthread_kill(thread, signal);
}

uint64_t ImageToken() {
  // The token ends with the version of the pid, which every exec changes.
  audit_token_t token{};
  mach_msg_type_number_t count = TASK_AUDIT_TOKEN_COUNT;
  task_info(mach_task_self(), TASK_AUDIT_TOKEN, reinterpret_cast<task_info_t>(&token), &count);
  return token.val[7];
}

void WaitOnWord(const uint32_t& word, uint32_t seen, std::optional<int64_t> deadline_ns) {
  uint32_t timeout_us = 0;  // for ever
  if (deadline_ns) {
    const int64_t left_ns = *deadline_ns - MonotonicNow();
    if (left_ns <= 0) return;
    timeout_us = static_cast<uint32_t>(std::min<int64_t>(left_ns / kMicrosecond + 1, UINT32_MAX));
  }
  __ulock_wait(kCompareAndWaitShared, const_cast<uint32_t*>(&word), seen, timeout_us);
}

void WakeWord(uint32_t& word) { __ulock_wake(kCompareAndWaitShared | kWakeAll, &word, 0); }

}  // namespace isoprof
