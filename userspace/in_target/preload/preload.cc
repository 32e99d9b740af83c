// The library that `isoprof record` preloads into a command when it has no BPF. In each process it
// makes a region, starts the interrupter, and hands the region to the recorder. It exports nothing
// of the API, so a VM that links libisoprof keeps its own; the recorder then turns to that one's
// region.
#include <atomic>
#include <cerrno>
#include <exception>
#include <memory>

#include "compat/posix/region_descriptor.h"
#include "compat/this_process.h"
#include "in_target/interrupter/disposition.h"
#include "in_target/interrupter/interrupter.h"
#include "in_target/region/own_region.h"

namespace isoprof {
namespace {

OwnRegion* g_region;
// Once the recorder has gone, children pay nothing more.
bool g_recorder_listens = true;
// Set once libisoprof has started in this process, or in the one that it was forked from.
std::atomic<void (*)()> g_remove_vm_handler;

Status Join() {
  const std::string address = TrustedEnvironment(ISOPROF_HANDOVER_VARIABLE);
  if (address.empty()) return Error{};
  ISOPROF_ASSIGN(const int signal, ParseSamplingSignal(TrustedEnvironment("ISOPROF_SIGNAL")));
  Result<OwnRegion> region = OwnRegion::Create();
  if (!region.ok()) {
    (void)SendDescriptor(address, -1);
    return region.error();
  }
  g_region = new OwnRegion(std::move(*region));
  g_region->ExpectRecorder("none");
  InstallHandlerEarly(signal);
  Status status = StartInterrupter(*g_region, signal);
  if (status.ok()) status = g_region->memory().HandOver(address);
  // The program's descriptors must be numbered as they would be without us.
  g_region->memory().Disown();
  if (status.ok()) return {};
  StopInterrupterIfUnused();
  RemoveHandler(signal);
  return status;
}

// A failure costs only the samples, and the recorder's summary shows that they are missing.
void JoinQuietly() noexcept {
  const int saved_errno = errno;
  try {
    delete std::exchange(g_region, nullptr);
    g_recorder_listens = g_recorder_listens && Join().ok();
  } catch (const std::exception&) {
    g_recorder_listens = false;
  }
  errno = saved_errno;
}

// libisoprof rests in a child until it is called, and then sets its handler again.
void JoinInChild() {
  if (const auto remove = g_remove_vm_handler.load()) remove();
  JoinQuietly();
}

__attribute__((constructor)) void Load() {
  // Another library's constructor may have started libisoprof, whose region must stay the one read.
  if (!g_remove_vm_handler.load()) JoinQuietly();
  if (!g_recorder_listens) return;
  // The interrupter's handlers come first, and forget the parent's thread.
  PrepareInterrupterForForks();
  AtFork(nullptr, nullptr, JoinInChild);
}

}  // namespace
}  // namespace isoprof

// Every released libisoprof looks this up by name, and may call it before Load.
extern "C" __attribute__((visibility("default"))) void isoprof_preload_give_way(
    void (*remove_handler)()) {
  isoprof::g_remove_vm_handler = remove_handler;
}
