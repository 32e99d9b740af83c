// BUSY threads share STEPS million steps of work, while IDLE more sleep. Prints the seconds that
// the work took.
#include <atomic>
#include <cstdio>
#include <latch>
#include <thread>
#include <vector>

#include "tests/programs/work.h"

int main(int argc, char** argv) {
  NeedArguments(argc, 3, "crowd_benchmark BUSY IDLE STEPS");
  std::atomic<int64_t> left = 2 * std::atoll(argv[3]);
  std::latch start(1);
  std::latch end(1);
  std::vector<std::jthread> idle(std::atoi(argv[2]));
  std::vector<std::jthread> busy(std::atoi(argv[1]));
  for (std::jthread& thread : idle) thread = std::jthread([&] { end.wait(); });
  for (std::jthread& thread : busy) {
    thread = std::jthread([&] {
      start.wait();
      while (left-- > 0) Spin(kSteps);
    });
  }
  const double start_s = WallSeconds();
  start.count_down();
  busy.clear();
  std::printf("%f\n", WallSeconds() - start_s);
  end.count_down();
}
