// A VM that hands its region over is already being sampled, through the region of the preloaded
// library. If it went on before the recorder has taken its own, its first samples would lack their
// isolates.
#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/units.h"
#include "compat/clock.h"
#include "compat/shared_memory.h"

namespace isoprof {
namespace {

TEST(Handover, WaitsForTheRecorderThroughSignals) {
  const auto server = HandoverServer::Create();
  const auto memory = SharedMemory::Create(4096);
  ASSERT_TRUE(server.ok() && memory.ok());
  const auto before = std::signal(SIGUSR2, [](int) {});
  std::atomic<int64_t> waited_ns = 0;
  std::thread vm([&] {
    const int64_t start_ns = MonotonicNow();
    EXPECT_TRUE((*memory)->HandOver((*server)->address()).ok());
    waited_ns = MonotonicNow() - start_ns + 1;
  });
  for (; waited_ns == 0; std::this_thread::sleep_for(std::chrono::milliseconds(1)))
    pthread_kill(vm.native_handle(), SIGUSR2);
  vm.join();
  (void)std::signal(SIGUSR2, before);
  // Nobody has taken the offer, so it has waited until its patience was at an end.
  EXPECT_GT(waited_ns, 400 * kMillisecond);
}

}  // namespace
}  // namespace isoprof
