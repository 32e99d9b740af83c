// Lets one thread sleep until a deadline, to well under a millisecond, or until another wakes it.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "compat/windows/win32.h"

namespace isoprof {

class Alarm {
 public:
  Alarm();

  bool valid() const { return timer_.valid() && woken_.valid(); }
  // Before Windows 10 1803, a timer fires only with the scheduler's tick.
  bool is_precise() const { return is_precise_; }

  // Ends the present sleep, or else the next.
  void Wake();
  void SleepUntil(std::optional<int64_t> due_ns);

 private:
  const UniqueHandle woken_{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
  UniqueHandle timer_;
  bool is_precise_ = false;

  // wine's timers fire in whole milliseconds, or when any thread next calls its server. That would
  // tie the samples to the program's own wake-ups, so there a wait on a word is used.
  LONG(NTAPI* wait_on_word_)(const void*, const void*, SIZE_T, const LARGE_INTEGER*) = nullptr;
  void(NTAPI* wake_word_)(const void*) = nullptr;
  std::atomic<uint32_t> word_ = 0;
};

}  // namespace isoprof
