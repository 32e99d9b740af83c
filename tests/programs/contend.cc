// The thread "waiter" is blocked in three ways, each with a known waker. In WantLock it waits for a
// mutex, which "long" holds in HoldLong and "short" in HoldShort. In Nap a timer ends its wait. In
// ReadInput it waits for whoever writes to the standard input. "decoy" only sleeps.
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <semaphore>
#include <thread>

#include "work.h"

namespace {

std::mutex lock;
std::counting_semaphore<> turns[2] = {std::counting_semaphore<>(0), std::counting_semaphore<>(0)};
std::counting_semaphore<> held(0);
std::atomic<bool> is_done = false;

INLINED void Hold(useconds_t time) {
  {
    const std::lock_guard guard(lock);
    held.release();
    usleep(time);
  }
  KEEP_FRAME();
}

template <typename Body>
std::thread Named(const char* name, Body body) {
  return std::thread([=] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

}  // namespace

extern "C" {
FRAME void HoldLong() { Hold(15'000); }
FRAME void HoldShort() { Hold(5'000); }
FRAME void WantLock() {
  lock.lock();
  lock.unlock();
  KEEP_FRAME();
}
FRAME void Nap() {
  usleep(5'000);
  KEEP_FRAME();
}
FRAME void ReadInput() {
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) KEEP_FRAME();
}
}

int main(int argc, char** argv) {
  NeedArguments(argc, 1, "contend_program ROUNDS");
  const long rounds = strtol(argv[1], nullptr, 10);
  const auto holder = [rounds](int turn, void (*hold)()) {
    return [=] {
      for (long i = 0; i < rounds; ++i) turns[turn].acquire(), hold();
    };
  };
  const auto sleeper = [] {
    while (!is_done) usleep(3'000);
  };
  const auto waiter = [rounds] {
    for (long i = 0; i < rounds; ++i) {
      for (auto& turn : turns) turn.release(), held.acquire(), WantLock();
      Nap();
    }
    ReadInput();
    is_done = true;
  };
  std::thread threads[] = {Named("long", holder(0, HoldLong)), Named("short", holder(1, HoldShort)),
                           Named("decoy", sleeper), Named("waiter", waiter)};
  for (std::thread& thread : threads) thread.join();
  return 0;
}
