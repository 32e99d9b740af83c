// The library that `isoprof record` preloads into a command when it has no BPF. In each process it
// makes a region, starts the interrupter, and hands the region to the recorder. It exports nothing
// of the API, so a VM that links libisoprof keeps its own; the recorder then turns to that one's
// region.
#include <cerrno>
#include <exception>
#include <memory>

#include "compat/this_process.h"
#include "interrupter/disposition.h"
#include "interrupter/interrupter.h"
#include "region/own_region.h"

namespace isoprof {
namespace {

OwnRegion* g_region;
// Once the recorder has gone, children pay nothing more.
bool g_recorder_listens = true;

Status Join() {
  const std::string address = TrustedEnvironment(ISOPROF_HANDOVER_VARIABLE);
  if (address.empty()) return Error{};
  ISOPROF_ASSIGN(const int signal, ParseSamplingSignal(TrustedEnvironment("ISOPROF_SIGNAL")));
  ISOPROF_ASSIGN(OwnRegion region, OwnRegion::Create());
  g_region = new OwnRegion(std::move(region));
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

__attribute__((constructor)) void Load() {
  JoinQuietly();
  // After the interrupter's own handlers, which forget the parent's thread.
  if (g_recorder_listens) AtFork(nullptr, nullptr, JoinQuietly);
}

}  // namespace
}  // namespace isoprof
