// Carries captures and news from the interrupter's thread to the recorder's, in order and in
// bounded memory. Nothing is put in while a thread is suspended, so a lock and the heap will do.
#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "compat/windows/win32.h"

namespace isoprof {

struct News {
  enum class Kind {
    kCapture,
    kLoss,
    kNewThread,
    kThreadName,
    kThreadExit,
    kProcessExit,
    kNote,
    kLastingNote
  };

  Kind kind;
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string bytes;      // a capture, a name or a note
  int64_t weight_ns = 0;  // of a capture or a loss
  uint64_t samples = 1;   // of a loss
  int64_t time_ns = 0;
};

class Inbox {
 public:
  explicit Inbox(size_t capacity) : capacity_(capacity) {}

  // How much of a stack the next capture should take: less once the inbox is nearly full.
  uint32_t StackAllowance() const;
  // Hold this from before a capture's time until it is put in. TakeUntil() waits for it, or else
  // the recorder could get a capture from a time that it is done with.
  std::unique_lock<std::mutex> Announce() { return std::unique_lock(on_its_way_); }
  // A capture that does not fit becomes a loss.
  void Put(News news);
  std::deque<News> TakeUntil(int64_t until_ns);
  // Signaled when it is an eighth full.
  HANDLE filling() const { return filling_.get(); }

 private:
  const size_t capacity_;
  const UniqueHandle filling_{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
  std::mutex on_its_way_;
  mutable std::mutex mutex_;
  std::deque<News> news_;
  size_t bytes_ = 0;
};

}  // namespace isoprof
